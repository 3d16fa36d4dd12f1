"""DataFrames as graphs: edge tables and labelled matrices, with the traps of reading them from files."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import scipy.sparse as sp

_READ_AS_TEXT = "Read the file with `dtype=str, keep_default_na=False`."
_HEADER_WORDS = {("source", "target"), ("from", "to"), ("src", "dst")}


def read_frame(frame: Any) -> tuple[sp.coo_array, list[Hashable], bool]:
    """The weighted entries of a DataFrame, its labels, and whether it was a matrix."""
    names = [str(name).strip() for name in frame.columns]
    if len(frame) == len(names) > 2 and set(names) == {str(label).strip() for label in frame.index}:
        return *_read_matrix(frame, names), True
    return *_read_edges(frame, [name.lower() for name in names]), False


def _read_matrix(frame: Any, names: list[str]) -> tuple[sp.coo_array, list[Hashable]]:
    column = {name: k for k, name in enumerate(names)}
    if len(column) < len(names):
        raise ValueError("The matrix uses a label twice. Give each row and column a label of its own.")
    # pandas reads row labels as numbers and column labels as text, so the two are matched as text.
    order = [column[str(label).strip()] for label in frame.index]
    return sp.coo_array(_numbers(frame.iloc[:, order])), frame.index.tolist()


def _read_edges(frame: Any, names: list[str]) -> tuple[sp.coo_array, list[Hashable]]:
    named = "source" in names and "target" in names
    if not named and len(names) != 2:
        raise ValueError(
            "An edge table needs `source` and `target` columns, or just two columns, and a square matrix the "
            f"same labels on rows and columns. This table's columns are {list(frame.columns[:6])}. Check the "
            "separator (`sep=`), title rows (`skiprows=`) and, for a matrix, `index_col=0`."
        )
    ends = frame.iloc[:, [names.index("source"), names.index("target")] if named else [0, 1]]
    codes, nodes = _encode(ends)
    filled = (codes >= 0).any(axis=1)
    if (broken := filled & (codes < 0).any(axis=1)).any():
        raise ValueError(
            f"Row {frame.index[broken.argmax()]} of the edge table lacks an id: "
            f"{ends.iloc[broken.argmax()].tolist()}. pandas takes the id NA for a blank. {_READ_AS_TEXT}"
        )
    _check_header(ends, codes[filled], nodes, named)
    weighted = named and "weight" in names
    weights = _numbers(frame.iloc[filled, names.index("weight")]) if weighted else np.ones(filled.sum())
    return sp.coo_array((weights, tuple(codes[filled].T)), shape=(len(nodes),) * 2), nodes


def _encode(ends: Any) -> tuple[np.ndarray, list[Hashable]]:
    """Each id's row number (-1 for a blank) and the sorted ids, so that the order of edges is immaterial."""
    import pandas as pd

    codes, raw = pd.factorize(pd.concat([ends.iloc[:, 0], ends.iloc[:, 1]]))
    tidy = pd.Series([_tidy(label) for label in raw.tolist()] + [None], dtype=object)
    rows, index = pd.factorize(tidy, sort=True)
    nodes = index.tolist()
    text = {node for node in nodes if isinstance(node, str)}
    if text and (twins := [node for node in nodes if not isinstance(node, str) and str(node) in text]):
        raise ValueError(f"The id {twins[0]} appears both as a number and as text. {_READ_AS_TEXT}")
    return rows[codes].reshape(2, -1).T, nodes


def _tidy(label: Hashable) -> Hashable:
    if isinstance(label, str):
        return label.strip() or None
    # A blank row turns a column of whole numbers into floats.
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _check_header(ends: Any, codes: np.ndarray, nodes: list[Hashable], named: bool) -> None:
    header = [name.strip() for name in ends.columns if isinstance(name, str)]
    if not named and header and set(header) <= set(map(str, nodes)):
        raise ValueError(
            f"The column names {header} are also ids, so the first edge was read as a header. "
            "Read the file with `header=None`."
        )
    degrees = np.bincount(codes.ravel(), minlength=len(nodes))
    lone = {
        node.lower()
        for node, count in zip(nodes, degrees, strict=True)
        if count < 9 and isinstance(node, str)
    }
    for words in _HEADER_WORDS:
        if lone.issuperset(words):
            raise ValueError(
                f"The header row {list(words)} was read as an edge. Read the file with `header=0`, and skip "
                "any title rows or repeated headers."
            )


def _numbers(cells: Any) -> np.ndarray:
    try:
        return cells.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"A weight is not a number ({error}). Fill in blanks; for decimal commas pass `decimal=','`."
        ) from None
