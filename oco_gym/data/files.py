"""Read a delimited text file: CleverCSV finds its dialect and pandas parses it."""

import csv
import re
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import clevercsv
import numpy as np
import pandas as pd

from oco_gym.data import table
from oco_gym.data.cells import find_decimal, is_number
from oco_gym.data.columns import interpret
from oco_gym.data.layout import Layout, Row, find_layout
from oco_gym.data.table import Origin, Table, check_size

_HEAD_LINES = 200
_CHUNK_CELLS = 1_000_000
_ONE_COLUMN = "\x1f"  # a delimiter that text does not contain
# pandas rounds exactly by default from 3.1, where the option is deprecated.
_EXACT: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


def from_file(
    path: Path, decimal: str | None, date_format: str | None, header: bool | None
) -> Table:
    """Read a local UTF-8 file."""
    source = str(path)
    if not path.is_file():
        raise ValueError(f"{source} is not a file on this computer")
    if path.stat().st_size > table.MAX_BYTES:
        raise ValueError(f"{source} is too large: the limit is {table.MAX_BYTES:,} bytes")
    try:
        with path.open(encoding="utf-8-sig") as file:
            head = list(islice(file, _HEAD_LINES))
            delimiter = _find_delimiter(head, decimal, header, source)
            layout = find_layout(_split(head, delimiter), header, source)
            cells = (cell for row in layout.body for cell in row.cells[:50])
            decimal = decimal or find_decimal(cells, source, ",." if delimiter == ";" else ",")
            if layout.width == 1:
                _refuse_gaps(file, layout, source)
            frame = _read_body(file, delimiter, decimal, layout, source)
    except UnicodeDecodeError as error:
        raise ValueError(f"{source} is not UTF-8 text; save it as CSV in UTF-8") from error
    except (OSError, csv.Error) as error:
        raise ValueError(f"{source} cannot be read: {error}") from error
    origin = Origin(source, frame.index.to_numpy() + layout.body[0].line)
    *columns, spare = (column.to_numpy() for _, column in frame.items())
    if pd.notna(spare).any():
        raise _too_long(source, origin.rows[pd.notna(spare).argmax()], layout.width)
    return interpret(columns, layout.names, origin, decimal, date_format)


def _find_delimiter(head: list[str], decimal: str | None, header: bool | None, source: str) -> str:
    lines = [line.strip(" \n") for line in head if re.search(r"\w", line)]
    body = [line for line in lines if re.search(r"\d", line)][-10:]
    others = [line for line in body if not is_number(line.strip('"'))]
    if 2 * len(others) <= len(body) and not any(map(_is_row_of_numbers, others)):
        return _ONE_COLUMN if _is_one_column(lines, decimal, header, source) else ","
    sample = "\n".join(line[:2000] for line in body)
    for marks in (",;\t|", " "):  # spaces come last, as dates contain them
        dialect = clevercsv.Detector().detect(sample, delimiters=list(marks))
        if dialect and dialect.delimiter:
            return dialect.delimiter
    return ","


def _is_row_of_numbers(line: str) -> bool:
    return all(map(is_number, line.split(",")))


def _is_one_column(lines: list[str], decimal: str | None, header: bool | None, source: str) -> bool:
    """Settle lines that each read as one number: 1,5 may also be two columns."""
    pairs = [line for line in lines if "," in line and is_number(line)]
    if not pairs or decimal == ",":
        return True
    start = next(i for i, line in enumerate(lines) if is_number(line.strip('"')))
    if start or header:
        return len(next(csv.reader([lines[max(start - 1, 0)]]))) == 1
    if decimal is None:
        raise ValueError(
            f"{source}: {pairs[0]!r} may be one number or two columns; pass decimal=',' for "
            "one column with decimal commas or decimal='.' for two columns"
        )
    return False


def _split(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
        line = reader.line_num + 1
    return rows


def _refuse_gaps(file: TextIO, layout: Layout, source: str) -> None:
    """With one column, an empty row is how a missing value is saved, so it cannot be skipped."""
    file.seek(0)
    gap = 0
    for line, text in enumerate(islice(file, layout.header_line, None), layout.header_line + 1):
        if not text.strip(' \t\n,;"'):
            gap = gap or line
        if gap and text.strip(" \t\n,;"):
            problem = "the value is missing (in a file of one column, an empty row counts as one)"
            raise Origin(source, np.array([gap])).error(0, (layout.names or ["0"])[0], problem)


def _read_body(
    file: TextIO, delimiter: str, decimal: str | None, layout: Layout, source: str
) -> pd.DataFrame:
    """Parse the data, less empty rows, with one spare column that catches rows too long."""
    (start, first), width = layout.body[0], layout.width
    if len(first) > width:
        raise _too_long(source, start, width)
    file.seek(0)
    for _ in range(start - 1):
        file.readline()
    chunks = []
    try:
        with pd.read_csv(
            file,
            sep=delimiter,
            decimal=decimal or ".",
            header=None,
            names=range(width + 1),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            chunksize=_CHUNK_CELLS // width + 1,
            **_EXACT,
        ) as reader:
            for chunk in reader:
                check_size(source, chunk.index[-1] + 1, width)
                chunks.append(chunk.dropna(how="all"))
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_long(source, start - 1 + int(found[1]), width) from error
        raise ValueError(f"{source} cannot be parsed; is a quote left open? {error}") from error
    return pd.concat([chunk for chunk in chunks if len(chunk)])


def _too_long(source: str, line: int, width: int) -> ValueError:
    return ValueError(
        f"{source}, row {line}, column {width + 1}: the row has more cells than the table's {width}"
    )
