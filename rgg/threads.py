"""Threads for compiled loops that release the interpreter's lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba


def in_threads(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """`work` on each item, in numba's number of threads. Ctrl-C drops the items that have not started.

    >>> in_threads(abs, [-1, 2])
    [1, 2]
    """
    with ThreadPoolExecutor(numba.get_num_threads()) as pool:
        return list(pool.map(work, items))
