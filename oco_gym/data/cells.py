"""What the text of one cell means: a number, a date, a missing value or a word."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from oco_gym.data.table import Origin

_GROUP_MARKS = {".": ",' \u00a0\u202f\u2019", ",": ".' \u00a0\u202f\u2019", None: "'"}


def _number_pattern(decimal: str | None) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{_GROUP_MARKS[decimal]}]\d{{3}})+"
    mark = re.escape(decimal or ".")
    return re.compile(rf"[+-]?(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?")


# By decimal mark. While the mark is unknown (None), a comma is never accepted.
NUMBER = {decimal: _number_pattern(decimal) for decimal in _GROUP_MARKS}
_TO_PYTHON = {
    decimal: str.maketrans({",": "."} | dict.fromkeys(marks))
    for decimal, marks in _GROUP_MARKS.items()
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d{{4}}[-/]\d\d?|\d{{4}}-?Q\d|\d{{8}}(?:T\d+Z?)?"
    rf"|(?:\d\d?[ -]?)?{_MONTH}[ -]?(?:\d\d?,? )?\d{{2,4}})"
    r"(?:,?[T ]\d\d?:\d\d[\d:.]*(?: ?[a-z]{1,4})?(?: ?[+-]\d\d:?\d*)?)?",
    re.IGNORECASE,
)
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|<?n/?a>?|nat|null|none|#[A-Z/0]+[!?]?|\W*", re.I)


def is_number(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return any(NUMBER[mark].fullmatch(text) for mark in ".,")


def is_date(text: str) -> bool:
    """Whether the text has the shape of a date."""
    return bool(_DATE.fullmatch(text)) and not is_number(text)


def is_value(text: str) -> bool:
    """Whether the text is a number or a date."""
    return is_number(text) or is_date(text)


def is_word(text: str) -> bool:
    """Whether the text is neither a value nor a usual spelling of a missing one."""
    return not (is_value(text) or _MISSING.fullmatch(text))


def find_decimal(cells: Iterable[object], source: str, doubtful: str = ",") -> str | None:
    """Return the decimal mark that most cells show, or None if none shows one.

    A cell such as 1,234 fits both marks. If no other cell settles it, it is refused when its
    mark is in `doubtful`.
    """
    votes = {".": 0, ",": 0}
    ambiguous = None
    for text in (cell.strip() for cell in cells if isinstance(cell, str)):
        marks = [mark for mark in votes if NUMBER[mark].fullmatch(text)]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks and any(mark in text for mark in doubtful):
            ambiguous = ambiguous or text
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if ambiguous:
        raise ValueError(
            f"{source}: {ambiguous!r} is ambiguous, as its mark may set off decimals or "
            "thousands; pass decimal='.' or decimal=','"
        )
    return None


def to_floats(cells: NDArray, decimal: str | None) -> NDArray[np.float64]:
    """Convert a column exactly, with NaN for each cell that is not a number."""
    if cells.dtype.kind in "fiub":
        return cells.astype(np.float64, copy=False)
    matches, to_python = NUMBER[decimal].fullmatch, _TO_PYTHON[decimal]

    def convert(cell: object) -> float:
        if isinstance(cell, str):
            text = cell.strip()
            return float(text.translate(to_python)) if matches(text) else math.nan
        is_real = isinstance(cell, Real | Decimal) and not isinstance(cell, np.timedelta64)
        return float(cell) if is_real else math.nan  # type: ignore[arg-type]

    return np.fromiter(map(convert, cells), np.float64, len(cells))


def describe(cell: object, expected: str) -> str:
    """Say why a cell is not the `expected` kind of value."""
    text = str(cell).strip()
    if text.lower() in ("", "nan", "none", "nat", "<na>"):
        return "the value is missing"
    return f"{text[:60]!r} is not {expected}"


def to_matrix(
    columns: list[NDArray], names: list[str], origin: Origin, decimal: str | None
) -> NDArray[np.float64]:
    """Convert columns to a new matrix, refusing the first cell that is not a finite number."""
    values = np.empty((len(origin.rows), len(columns)))
    np.stack([to_floats(column, decimal) for column in columns], axis=1, out=values)
    finite = np.isfinite(values)
    if not finite.all():
        row, column = divmod(int(finite.argmin()), len(columns))
        cell = columns[column][row]
        problem = describe(cell, "a finite number")
        if isinstance(cell, str) and is_number(cell.strip()):
            problem += f" with the decimal mark {decimal or '.'!r}; the option decimal= sets it"
        raise origin.error(row, names[column], problem)
    return values
