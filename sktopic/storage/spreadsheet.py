"""Write tables as CSV that a spreadsheet shows as it is."""

import re
from typing import IO, Any

import pandas as pd

# What a spreadsheet would evaluate. A signed number is harmless, and must stay a number.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+([eE][-+]?\d+)?\Z)([\t\r]|\s*[-+=@])")
# Excel spills what passes 32,767 characters into the rows below.
MAX_CELL_LENGTH = 32_000


def write_csv(table: pd.DataFrame, stream: IO[str], *, header: bool = True) -> None:
    """Write a frame with its index to a text stream that was opened with ``newline=""``.

    A cell that would be taken for a formula gets an apostrophe in front, and one too long for a
    spreadsheet is cut short with an ellipsis.
    """
    table = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            table.isetitem(position, pd.Series(map(_as_cell, column), table.index, dtype=object))
    table.rename(columns=_as_cell).to_csv(stream, header=header, lineterminator="\r\n")


def _as_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if len(value) > MAX_CELL_LENGTH:
        value = value[:MAX_CELL_LENGTH] + "…"
    return "'" + value if _FORMULA.match(value) else value
