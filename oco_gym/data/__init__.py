"""Read a user's table of numbers from a file, a data frame or an array."""

from oco_gym.data.reader import read_table
from oco_gym.data.table import MAX_BYTES, MAX_CELLS, MAX_ROWS, Table

__all__ = ["MAX_BYTES", "MAX_CELLS", "MAX_ROWS", "Table", "read_table"]
