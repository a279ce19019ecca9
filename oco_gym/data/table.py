"""A checked table of numbers that remembers where each row came from."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_ROWS = 10_000_000
MAX_CELLS = 200_000_000
MAX_BYTES = 4_000_000_000


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table past the size limit."""
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"{source} is too large: the limit is {MAX_ROWS:,} rows and {MAX_CELLS:,} cells"
        )


@dataclass(frozen=True, eq=False)
class Origin:
    """Where rows came from: the source's name and the number by which the user knows each row."""

    source: str
    rows: NDArray[np.integer]

    def error(self, position: int, column: str, problem: str) -> ValueError:
        """Return the error that refuses one cell."""
        return ValueError(f"{self.source}, row {self.rows[position]}, column {column!r}: {problem}")


@dataclass(frozen=True, eq=False)
class Table:
    """Finite numbers, a row a round, oldest first.

    Attributes:
        values: C-contiguous float64 array of shape (rows, columns), shared with no input.
        columns: The columns' names; "0", "1", ... where the source has none.
        dates: Each row's date as datetime64, or None.
        origin: The source's name and its number for each row.
    """

    values: NDArray[np.float64]
    columns: tuple[str, ...]
    dates: NDArray[np.datetime64] | None
    origin: Origin = field(repr=False)

    def require(self, ok: ArrayLike, problem: str) -> None:
        """Refuse the table unless every cell is acceptable.

        Args:
            ok: Booleans shaped like `values`, true where the cell is acceptable.
            problem: The rule that the other cells break, such as "a price must be above 0".

        Raises:
            ValueError: Names the source, row, column and value of the oldest offending cell.
        """
        ok = np.broadcast_to(np.asarray(ok, dtype=bool), self.values.shape)
        if not ok.all():
            row, column = divmod(int(ok.argmin()), len(self.columns))
            found = float(self.values[row, column])
            raise self.origin.error(row, self.columns[column], f"{problem}, found {found}")
