"""Tables for the terminal. Every string is plain text, never markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def say(text: str = "", style: str = "") -> None:
    """Print a paragraph."""
    Console().print(Text(text, style))


def print_table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], numeric: bool = True
) -> None:
    """Print a table whose first column is of names, and whose others are `numeric` or prose."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(headers[0]), overflow="fold")
    for header in headers[1:]:
        table.add_column(Text(header), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    say(title, "bold")
    Console().print(table)
    say()
