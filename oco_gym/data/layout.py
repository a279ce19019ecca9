"""Tell a file's title, header and data apart, from its first rows."""

import re
from statistics import mode
from typing import NamedTuple

from oco_gym.data.cells import is_date, is_number, is_value, is_word
from oco_gym.data.columns import join_levels
from oco_gym.data.dates import is_date_name


class Row(NamedTuple):
    """A row that is not empty: its first line in the file, and its cells less empty last ones."""

    line: int
    cells: list[str]


class Layout(NamedTuple):
    """The columns' names and their last line (or None and 0), the width and the first data rows."""

    names: list[str] | None
    header_line: int
    width: int
    body: list[Row]


def find_layout(rows: list[Row], header: bool | None, source: str) -> Layout:
    """Skip titles and take the header. Whatever may be a row of data stays one, or is refused."""
    valued = [row.cells for row in rows if any(map(is_value, row.cells))]
    if not valued:
        raise ValueError(f"{source} has no rows of numbers")
    width = mode(len(cells) for cells in reversed(valued))
    start = next((i for i in range(len(rows)) if not _is_title(rows, i, width)), 0)
    rows = rows[start:]
    first, below = rows[0].cells, rows[1:]
    if header is False:
        return Layout(None, 0, width, rows)
    if len(rows) > 3 and _is_three_row_header(rows, width):
        fields, tickers, (date,) = (row.cells for row in rows[:3])
        names = join_levels(list(zip(fields[1:], tickers[1:], strict=True)))
        return Layout([date, *names], rows[2].line, width, rows[3:])
    if not (header or _is_header(rows, width, source)):
        return Layout(None, 0, width, rows)
    if not below:
        raise ValueError(f"{source} has no rows of numbers below its header")
    if _is_names(below[0].cells, width):
        raise ValueError(
            f"{source}, row {below[0].line}, column {first[0]!r}: {below[0].cells[0]!r} is not a "
            "number; if this row is the header, put an empty line between it and the title above"
        )
    if len(first) == width - 1 and re.fullmatch(r"1|\d+\W\d+\W.+", below[0].cells[0]):
        first = ["", *first]  # R's write.table leaves the column of row names out of the header
    names = first + [""] * (width - len(first))
    return Layout(names, rows[0].line, len(names), below)


def _is_title(rows: list[Row], i: int, width: int) -> bool:
    """Whether a row is text above the table, given that those before it are."""
    cells = rows[i].cells
    filled = [cell for cell in cells if cell]
    if i + 1 == len(rows) or not (is_word(filled[0]) or re.fullmatch(r"\W\W+", filled[0])):
        return False
    if len(cells) == 1 < width or cells[0].startswith("sep="):
        return True
    if len(cells) < width and any(_is_names(row.cells, width) for row in rows[i + 1 : i + 20]):
        return not any(map(is_value, rows[i + 1].cells[:1]))
    # Text as wide as the table is a title only if an empty line sets it off from a header.
    for above, row in zip(rows[i:], rows[i + 1 : i + 20], strict=False):
        if not is_word(row.cells[0]):
            break
        if row.line > above.line + 1 and _is_names(row.cells, width):
            return True
    return cells[0].startswith("# ") and not any(map(is_value, rows[i + 1].cells))


def _is_names(cells: list[str], width: int) -> bool:
    return len(cells) >= width and any(map(is_word, cells)) and not any(map(is_value, cells))


def _is_three_row_header(rows: list[Row], width: int) -> bool:
    """Whether the rows begin with fields, tickers and the index's name, as yfinance writes."""
    widths = [len(row.cells) for row in rows[:3]]
    return (
        widths == [width, width, 1]
        and _is_names(rows[0].cells, width)
        and (width > 1 and is_date_name(rows[2].cells[0]))
    )


def _is_header(rows: list[Row], width: int, source: str) -> bool:
    (line, first), below = rows[0], [row.cells for row in rows[1:21]]
    numbers = [cell for cell in first if is_number(cell)]
    if not numbers:
        spoilt_number = width == 1 and re.search(r"^\W*\d|(?<![\w.])\d+[.,]\d", first[0])
        if not spoilt_number:
            return _is_names(first, 1)
    elif any(map(is_date, first)) or not all(cell.isdecimal() for cell in numbers):
        return False
    elif is_date_name(first[0]):
        return True
    elif len(set(numbers)) < len(numbers) or not below:
        return False
    elif not any(map(is_word, first)):
        body = [cell for cells in below for cell in cells[not first[0] :] if is_number(cell)]
        fractions = sum(not cell.lstrip("+-").isdecimal() for cell in body) / max(len(body), 1)
        counts = numbers == [str(i) for i in range(len(numbers))]
        if not first[0] and len(numbers) == width - 1:  # above an index, as pandas writes
            index = [cells[0] for cells in below]
            if index[:2] == ["0", "1"] or (is_date(index[0]) and (counts or fractions == 1)):
                return True
        if len(numbers) < width:
            return False
        if counts and width > 1 and fractions == 1:
            return True
        if not (fractions > 0.8 or (counts and width > 2) or _stands_out(first, below)):
            return False
    column = next((i for i, cell in enumerate(first) if is_word(cell)), 0)
    raise ValueError(
        f"{source}, row {line}, column '{column}': {first[column]!r} may belong to a header or to "
        "the data; pass header=True or header=False"
    )


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    """Whether whole numbers look like tickers (7203) above whole prices of another size."""
    if len({len(cell) for cell in first}) > 1 or len(first[0]) < 4:
        return False
    for i, cell in enumerate(first):
        column = [int(cells[i]) for cells in below if i < len(cells) and cells[i].isdecimal()]
        if len(column) > 1 and abs(int(cell) - column[0]) > 5 * (max(column) - min(column)):
            return True
    return False
