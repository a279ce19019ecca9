"""Recognise and parse the column that orders the rows."""

import re
import warnings
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from oco_gym.data.cells import describe, is_date, to_floats
from oco_gym.data.table import Origin

_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date(time)?s?|time_?stamp|datum|fecha|(open|close|unix)[ _]?time)(?![a-z]))"
    r"|[a-z]Date$"
)
# These may also name a feature or a ticker, so the column's values decide.
_PERIOD_NAME = re.compile(r"time|day|week|month|year|period|epoch|unix|ts|dt|ds", re.IGNORECASE)

# Dates written as one number, each with its value at the year 1700; they end at 2300.
_COMPACT = ((1700, "%Y"), (170001, "%Y%m"), (17000101, "%Y%m%d"), (17e12, "%Y%m%d%H%M%S"))
_TICKS_PER_SECOND = (1.0, 1e3, 1e6, 1e9)
_DAY_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%y", "%m/%d/%y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%b-%y", "%b-%y"),
)
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def is_date_name(name: str) -> bool:
    """Whether a column of this name may hold dates."""
    return bool(_DATE_NAME.search(name) or _PERIOD_NAME.fullmatch(name))


def holds_dates(name: str, cells: NDArray, unnamed: bool) -> bool:
    """Whether a column orders the rows; `unnamed` marks a first column with no name."""
    if cells.dtype.kind == "M" or _DATE_NAME.search(name):
        return True
    if cells.dtype.kind == "O":
        sample = cells[:20]
        if 2 * sum(is_date(str(cell).strip()) for cell in sample) >= len(sample):
            return True
    if not (unnamed or _PERIOD_NAME.fullmatch(name)):
        return False
    numbers = to_floats(cells, None)
    if not np.isfinite(numbers).all() or ((numbers % 1).any() and name.lower() != "time"):
        return False
    monotonic = _is_monotonic(numbers)
    if numbers.min() >= 17000101 and numbers.max() < 23000101:
        return not np.isnat(_from_numbers(numbers)).any()
    if unnamed:
        return monotonic and numbers.min() > 1e8 and _from_numbers(numbers).dtype.kind == "M"
    return monotonic or numbers.min() > 1e8


def parse_dates(name: str, cells: NDArray, origin: Origin, date_format: str | None) -> NDArray:
    """Return a column as datetime64, or as floats if it only counts time (1, 2, 3, ...)."""
    if cells.dtype.kind == "M":
        times = cells.copy()
    elif date_format:
        # Numbers have lost the leading zero of 01022024.
        digits = 0 if cells.dtype.kind == "O" else len(datetime(2000, 1, 1).strftime(date_format))
        times = _parse([cell.zfill(digits) for cell in _as_text(cells)], date_format)
    elif np.isfinite(to_floats(cells[:20], None)).mean() > 0.5:
        times = _from_numbers(to_floats(cells, None))
    else:
        times = _from_text(name, _as_text(cells), origin)
    bad = ~np.isfinite(times)
    if bad.any():
        row = int(bad.argmax())
        expected = f"a date in {date_format or 'the format of this column'} (see date_format=)"
        raise origin.error(row, name, describe(cells[row], expected))
    if times.dtype.kind == "f" and not _is_monotonic(times):
        problem = "these numbers are no known dates; pass date_format=, or rename the column"
        raise origin.error(0, name, problem)
    return times


def _is_monotonic(numbers: NDArray) -> bool:
    steps = np.diff(numbers)
    return bool((steps >= 0).all() != (steps <= 0).all()) or not steps.size


def _as_text(cells: NDArray) -> list[str]:
    if cells.dtype.kind == "f":
        return [f"{cell:.17g}" for cell in cells]
    return list(map(str.strip, map(str, cells)))


def _parse(text: list[str], date_format: str) -> NDArray:
    dates = pd.to_datetime(text, format=date_format, errors="coerce", utc=True, cache=False)
    return dates.tz_localize(None).to_numpy(copy=True)


def _from_numbers(numbers: NDArray) -> NDArray:
    """Read 20240131, Unix times and spreadsheet day numbers; leave other numbers as they are."""
    low, high = np.quantile(numbers[np.isfinite(numbers)], [0.1, 0.9], method="nearest")
    for start, date_format in _COMPACT:
        if start <= low and high < start * 23 / 17 and not (numbers % 1 > 0).any():
            return _parse(_as_text(numbers), date_format)
    for scale in _TICKS_PER_SECOND:
        if low / scale >= 1e8 and high / scale < 5e9:
            return _after("1970-01-01", numbers / scale)
    if low >= 20_000 and high < 60_000:
        return _after("1899-12-30", np.round(numbers * 86_400))
    return numbers


def _after(start: str, seconds: NDArray) -> NDArray:
    microseconds = np.where(np.abs(seconds) < 1e11, np.round(seconds * 1e6), np.nan)
    return np.datetime64(start) + microseconds.astype("timedelta64[us]")


def _from_text(name: str, text: list[str], origin: Origin) -> NDArray:
    """Parse with the one format that fits most cells, and refuse a tie."""
    row = next((i for i, cell in enumerate(text[:20]) if is_date(cell)), 0)
    readings = {form: _parse(text, form) for form in _formats(text[row])}
    failures = {form: np.isnat(dates).sum() for form, dates in readings.items()}
    best, *rivals = (form for form in readings if failures[form] == min(failures.values()))
    dates = readings[best]
    if failures[best]:
        return dates
    for rival in rivals:
        differs = readings[rival] != dates
        if differs.any():
            row = int(differs.argmax())
            problem = f"the date {text[row]!r} is ambiguous; pass date_format={best!r} or {rival!r}"
            raise origin.error(row, name, problem)
    if "%y" in best and np.ptp(dates) > np.timedelta64(60 * 365, "D"):
        raise origin.error(row, name, "the century is ambiguous; write years with four digits")
    return dates


def _formats(example: str) -> list[str]:
    if re.match(r"\d{4}-\d", example):
        return ["ISO8601"]
    usual = (day + time for day in _DAY_FORMATS for time in _TIME_FORMATS)
    fitting = [form for form in usual if not np.isnat(_parse([example], form)[0])]
    if fitting:
        return fitting
    with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules dayfirst
        orders = (False, True) if re.match(r"\d\d?\W\d", example) else (False,)
        guesses = [guess_datetime_format(example, dayfirst=order) for order in orders]
    # "May" is both a short and a long month name.
    forms = [form.replace("%B", month) for form in guesses if form for month in ("%B", "%b")]
    return forms or ["ISO8601"]
