"""Decide what each column means: dates, row numbers or values."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oco_gym.data.cells import find_decimal, to_floats, to_matrix
from oco_gym.data.dates import holds_dates, parse_dates
from oco_gym.data.table import Origin, Table, check_size

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")
_INDEX_NAMES = ("index", "level_0", "rownames", "X")


def join_levels(labels: Sequence[Sequence[object]]) -> list[str]:
    """Name columns that have several labels each, by those labels that differ between them."""
    levels = [[str(label).strip() for label in level] for level in zip(*labels, strict=True)]
    telling = [level for level in levels if len(set(level) - {""}) > 1] or levels[-1:]
    return [
        " ".join(parts).strip() or str(label[0])
        for label, *parts in zip(labels, *telling, strict=True)
    ]


def from_frame(
    frame: pd.DataFrame | pd.Series, decimal: str | None, date_format: str | None
) -> Table:
    """Read a data frame or a series. Its index orders the rows if it holds dates."""
    frame, source = pd.DataFrame(frame), "the data frame"
    check_size(source, *frame.shape)
    if frame.empty:
        raise ValueError(f"{source} has no data")
    index = frame.index
    origin = Origin(source, index.to_numpy() if index.dtype.kind in "iu" else np.arange(len(index)))
    names = join_levels([label if isinstance(label, tuple) else (label,) for label in frame])
    columns = [_cells(column) for _, column in frame.items()]
    for level in range(index.nlevels):
        name, cells = str(index.names[level] or ""), _cells(index.get_level_values(level))
        if holds_dates(name, cells, unnamed=not name):
            names.append(name or "date")
            columns.append(cells)
    text = (cell for cells in columns if cells.dtype.kind == "O" for cell in cells[:1000])
    return interpret(columns, names, origin, decimal or find_decimal(text, source), date_format)


def _cells(column: pd.Series | pd.Index) -> NDArray:
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(column).to_timestamp().to_numpy()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return pd.DatetimeIndex(column).tz_convert(None).to_numpy()
    return column.to_numpy()


def interpret(
    columns: list[NDArray],
    header: list[str] | None,
    origin: Origin,
    decimal: str | None,
    date_format: str | None,
) -> Table:
    """Set dates and row numbers aside, convert the other columns and order the rows."""
    dated: list[int] = []
    kept: list[int] = []
    names = header or [str(i) for i in range(len(columns))]
    for i, (name, cells) in enumerate(zip(names, columns, strict=True)):
        unnamed = header is None or bool(_UNNAMED.fullmatch(name))
        if unnamed and (header or i == 0) and pd.isna(cells).all():
            continue
        leads = i == 0 and len(columns) > 1
        if holds_dates(name, cells, unnamed and leads):
            dated.append(i)
        elif header and unnamed and len(columns) > 1:
            _require_row_labels(cells, i, not (kept or dated), origin)
        elif not (leads and (unnamed or name in _INDEX_NAMES) and _counts_rows(cells)):
            kept.append(i)
        elif unnamed or name == "X":  # R's name for an index, but often a feature's too
            problem = "it counts the rows; delete it, or give it a name of its own if it is data"
            raise origin.error(0, name, problem)
    if not kept:
        raise ValueError(f"{origin.source} has no column of numbers")
    if len(dated) > 1:
        found = " and ".join(repr(names[i]) for i in dated)
        raise ValueError(f"{origin.source} has several date columns, {found}; keep one")
    if date_format and not dated:
        raise ValueError(f"{origin.source}: date_format is given, but no column is named 'date'")
    kept_names = [names[i] if header else str(n) for n, i in enumerate(kept)]
    values = to_matrix([columns[i] for i in kept], kept_names, origin, decimal)
    if not dated:
        return Table(values, tuple(kept_names), None, Origin(origin.source, origin.rows.copy()))
    name, cells = names[dated[0]], columns[dated[0]]
    times = parse_dates(name, cells, origin, date_format)
    order = _order(times, name, cells, origin)
    dates = times[order] if times.dtype.kind == "M" else None
    return Table(values[order], tuple(kept_names), dates, Origin(origin.source, origin.rows[order]))


def _counts_rows(cells: NDArray) -> bool:
    numbers = to_floats(cells, None)
    counts = np.array_equal(numbers, numbers[0] + np.arange(len(cells)))
    return len(cells) > 2 and numbers[0] in (0, 1) and counts


def _require_row_labels(cells: NDArray, position: int, leftmost: bool, origin: Origin) -> None:
    """Accept a column with no name only as an index: whole numbers at the left edge."""
    numbers = to_floats(cells, None)
    if not np.isfinite(numbers).all() or (numbers % 1).any() or not leftmost:
        problem = f"column {position + 1} has no name in the header; name it or delete it"
        raise origin.error(int(pd.notna(cells).argmax()), "", problem)


def _order(times: NDArray, name: str, cells: NDArray, origin: Origin) -> NDArray[np.intp]:
    order = np.argsort(times, kind="stable")
    repeats = np.flatnonzero(times[order[1:]] == times[order[:-1]])
    if repeats.size:
        first, second = order[repeats[0] : repeats[0] + 2]
        problem = f"duplicate date {cells[second]}, also in row {origin.rows[first]}"
        raise origin.error(second, name, problem)
    return order
