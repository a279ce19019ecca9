"""The one entry point for files, data frames and arrays."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from oco_gym.data.cells import find_decimal, to_matrix
from oco_gym.data.table import Origin, Table, check_size


def read_table(
    source: Any,
    *,
    decimal: str | None = None,
    date_format: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read a table of finite numbers, oldest row first.

    A date column orders the rows and is not among the values. The options are needed only where
    the source is ambiguous, and the error then names the one to give.

    Args:
        source: The path of a local CSV file, a pandas data frame or series, an array or a nested
            list. One dimension means one column.
        decimal: The decimal mark of numbers written as text, "." or ",".
        date_format: The `strptime` format of dates written as text, such as "%d/%m/%Y".
        header: Whether a file's first row, after any title, names the columns.

    Raises:
        ValueError: The source is ambiguous, too large or unreadable, or a cell is missing or not
            a finite number. The message names the row and column.

    Examples:
        >>> table = read_table([[1, 2], [3, 4]])
        >>> table.columns, table.values.tolist()
        (('0', '1'), [[1.0, 2.0], [3.0, 4.0]])
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if not (header is None or isinstance(header, bool)):
        raise ValueError(f"header must be True or False, not {header!r}")
    if not (date_format is None or (isinstance(date_format, str) and "%" in date_format)):
        raise ValueError(f"date_format must be a format such as '%d/%m/%Y', not {date_format!r}")
    # pandas is slow to import, so only sources that need it load it.
    if isinstance(source, str | os.PathLike):
        from oco_gym.data.files import from_file

        return from_file(Path(os.path.expanduser(source)), decimal, date_format, header)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame | pandas.Series):
        from oco_gym.data.columns import from_frame

        return from_frame(source, decimal, date_format)
    return _from_array(source, decimal)


def _from_array(data: Any, decimal: str | None) -> Table:
    source = "the array"
    if isinstance(data, list | tuple) and data:
        check_size(source, len(data), _length(data[0]))
        width = _length(data[0])
        for row, length in enumerate(map(_length, data)):
            if length != width:
                raise ValueError(
                    f"{source}, row {row}, column '{min(length, width)}': "
                    f"the row has {length} cells, but row 0 has {width}"
                )
        data = np.array(data, dtype=object)
    array = np.asarray(data)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            "data must be a file's path, a data frame or a non-empty array of rows, "
            f"not {type(data).__name__} of shape {array.shape}"
        )
    check_size(source, len(array), array.size // len(array))
    if np.ma.is_masked(data):
        array = np.where(data.mask, np.nan, array)
    array = array.reshape(len(array), -1)
    if array.dtype.kind in "OU":
        decimal = decimal or find_decimal(array[:1000].flat, source)
    names = [str(i) for i in range(array.shape[1])]
    origin = Origin(source, np.arange(len(array)))
    return Table(to_matrix(list(array.T), names, origin, decimal), tuple(names), None, origin)


def _length(row: object) -> int:
    if isinstance(row, np.ndarray):
        return row.size
    return len(row) if isinstance(row, list | tuple) else 1
