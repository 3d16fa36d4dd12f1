"""DataFrames as graphs: edge tables and labelled matrices, with the traps of reading them from files."""

import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.sparse as sp

_READ_AS_TEXT = "Read the file with `dtype=str, keep_default_na=False`."
_END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst")]
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[.,\s](?=\d)")
_DECIMAL = re.compile(r"\d+\.\d*|\d+(\.\d*)?[eE][+-]\d+")


def read_frame(frame: Any) -> tuple[sp.coo_array, list[Hashable], bool]:
    """The weighted entries of a DataFrame, its labels, and whether it was a matrix.

    >>> import pandas as pd
    >>> read_frame(pd.DataFrame({"source": ["b", "b"], "target": ["a", "c"]}))[1:]
    (['a', 'b', 'c'], False)
    """
    frame = frame.iloc[:, [not _is_padding(name, column) for name, column in frame.items()]]
    names = [str(name).strip() for name in frame.columns]
    if len(frame) == len(names) > 2 and set(names) == {str(label).strip() for label in frame.index}:
        return *_read_matrix(frame, names), True
    return *_read_edges(frame, [name.lower() for name in names]), False


def _is_padding(name: Hashable, column: Any) -> bool:
    """Whether this is the nameless, empty column that a separator at the end of each line makes."""
    return str(name).startswith("Unnamed: ") and (column.isna() | (column == "")).all()


def _read_matrix(frame: Any, names: list[str]) -> tuple[sp.coo_array, list[Hashable]]:
    column = {name: k for k, name in enumerate(names)}
    if len(column) < len(names):
        raise ValueError("The matrix uses a label twice. Give each row and column a label of its own.")
    # pandas reads row labels as numbers and column labels as text, so the two are matched as text.
    order = [column[str(label).strip()] for label in frame.index]
    return sp.coo_array(_numbers(frame.iloc[:, order])), frame.index.tolist()


def _read_edges(frame: Any, names: list[str]) -> tuple[sp.coo_array, list[Hashable]]:
    named = next((pair for pair in _END_NAMES if set(pair) <= set(names)), None)
    if not named and (len(names) != 2 or "weight" in names):
        raise ValueError(
            f"This table's columns are {list(frame.columns[:6])}. An edge table needs `source` and `target` "
            "columns, or just two columns of ids, and a square matrix the same labels on rows and columns. "
            "Check the separator (`sep=`), title rows (`skiprows=`) and, for a matrix, `index_col=0`."
        )
    ends = frame.iloc[:, [names.index(name) for name in named] if named else [0, 1]]
    codes, nodes = _encode(ends)
    filled = np.maximum(*codes.T) >= 0
    if (broken := filled & (codes < 0).any(axis=1)).any():
        row = ends.iloc[broken.argmax()]
        hint = f" pandas takes the id NA for a blank. {_READ_AS_TEXT}" if row.isna().any() else ""
        raise ValueError(
            f"Row {row.name} of the edge table lacks an id: {row.tolist()}. Fill it in or drop the row, "
            f"and check the separator (`sep=`) and title rows (`skiprows=`).{hint}"
        )
    _check_shift(ends, nodes)
    _check_header(ends, codes[filled], nodes, bool(named))
    _check_spelling(nodes)
    weights = _numbers(frame.iloc[filled, names.index("weight")]) if "weight" in names else filled[filled]
    return sp.coo_array((weights, tuple(codes[filled].T)), shape=(len(nodes),) * 2), nodes


def _encode(ends: Any) -> tuple[np.ndarray, list[Hashable]]:
    """Each id's row number (-1 for a blank) and the sorted ids, so that the order of edges is immaterial."""
    import pandas as pd

    codes, raw = pd.factorize(pd.concat([ends.iloc[:, 0], ends.iloc[:, 1]]))
    tidy = pd.Series([_tidy(label) for label in raw.tolist()] + [None], dtype=object)
    rows, index = pd.factorize(tidy, sort=True)
    return rows[codes].reshape(2, -1).T, index.tolist()


def _tidy(label: Hashable) -> Hashable:
    if isinstance(label, str):
        return label.strip() or None
    # A blank row turns a column of whole numbers into floats.
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _check_shift(ends: Any, nodes: list[Hashable]) -> None:
    """pandas makes the first field the index when rows are longer than the header, and says nothing."""
    index = ends.index
    if index.name is not None or index.inferred_type != "string":
        return
    repeats_a_column = any(index.tolist() == column.tolist() for _, column in ends.items())
    if not repeats_a_column and index.str.strip().isin(nodes).mean() > 0.5:
        raise ValueError(
            "The edge table's index holds ids, as happens when rows have more fields than the header. Name "
            "every column, skip title rows (`skiprows=`), or call `reset_index(drop=True)` if all is well."
        )


def _check_header(ends: Any, codes: np.ndarray, nodes: list[Hashable], named: bool) -> None:
    header = [name.strip() for name in ends.columns if isinstance(name, str)]
    if not named and header and not set(header).isdisjoint(map(str, nodes)):
        raise ValueError(
            f"The column names {header} look like ids, so the first edge was read as a header. "
            "Read the file with `header=None`, or name the columns `source` and `target`."
        )
    # In a graph of words "from" and "to" are busy vertices; a stray header gives them an edge or two.
    degrees = np.bincount(codes.ravel(), minlength=len(nodes))
    lone = {str(nodes[row]).lower() for row in np.flatnonzero(degrees < 9)}
    for words in _END_NAMES:
        if lone.issuperset(words):
            raise ValueError(
                f"The header row {list(words)} was read as an edge. Read the file with `header=0`, and skip "
                "any title rows (`skiprows=`) or repeated headers."
            )


def _check_spelling(nodes: list[Hashable]) -> None:
    """One id in two spellings would silently become two vertices."""
    text = {node for node in nodes if isinstance(node, str)}
    for node in nodes if text else []:
        if not isinstance(node, str):
            if str(node) in text:
                raise ValueError(f"The id {node} appears both as a number and as text. {_READ_AS_TEXT}")
        elif _DECIMAL.fullmatch(node) and (plain := str(_tidy(float(node)))).isdigit() and plain in text:
            raise ValueError(
                f"The ids {node!r} and {plain!r} are one number spelled in two ways. Spell it in one way, "
                "or read the ids as numbers, without `dtype=str`."
            )


def _numbers(cells: Any) -> np.ndarray:
    with suppress(TypeError, ValueError):
        return cells.to_numpy(dtype=float, na_value=np.nan)
    try:
        # Only a weight's sign counts, so it is immaterial whether 1,200 is one and a fifth or twelve hundred.
        return cells.replace(_BETWEEN_DIGITS, "", regex=True).to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"A weight is not a number ({error}). Correct it, or drop an edge table's `weight` column."
        ) from None
