"""Documents from a file or a folder, at once or in batches."""

import codecs
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sktopic.storage.table_files import Layout, MissingColumnError, fold_name, read_frames
from sktopic.text import Document, as_documents, find_columns
from sktopic.text.inputs import is_missing, name_rows

_MAX_WORDS_IN_NAME = 4


class CorpusFile:
    """A file of documents, which can be read whole or, any number of times, in batches.

    Iterating gives lists of :class:`~sktopic.Document`, in the file's order and with the row number,
    from 0, as their ``id``. A row whose text is blank is an empty document. Only the rows of a table
    that are wholly empty are skipped, with a warning.

    Parameters
    ----------
    path : str or path
        CSV, TSV, Excel, JSON Lines, Parquet, a text file of one document a line, or a folder of text
        files. Text formats may be packed as ``.gz``, ``.bz2`` or ``.xz``.
    text : str or list of str, optional
        The column that holds the text, in any letter case; several are joined as paragraphs. By default
        the evident one, as in :func:`~sktopic.as_documents`.
    time : str, optional
        The column that holds the time. By default the evident one, if any.
    time_format : str, optional
        How `time` is written, such as ``"%d/%m/%Y"``. Needed where day and month are ambiguous.
    encoding : str, default="utf-8"
    sep : str, optional
        The character between cells. By default it is found from the header.
    header_row : int, optional
        The row that names the columns, from 1; by default the first that holds the `text` column.
        With 0 there is no header, and the columns are ``column_1``, ``column_2`` and so on.
    sheet : str, optional
        A workbook's sheet. Needed when several could be meant.
    quotes : bool, default=True
        Whether quotation marks enclose cells, as in CSV, or are plain text.
    batch_size : int, default=10_000
        Rows in a batch. Only a workbook is held in memory whole.

    Attributes
    ----------
    text_columns : list of str
        The text columns, as the file spells them.
    time_column : str or None
        The same for `time`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        text: str | Sequence[str] = (),
        time: str | None = None,
        *,
        time_format: str | None = None,
        encoding: str = "utf-8",
        sep: str | None = None,
        header_row: int | None = None,
        sheet: str | None = None,
        quotes: bool = True,
        batch_size: int = 10_000,
    ) -> None:
        self.path = Path(path).expanduser()
        if not self.path.exists():
            raise FileNotFoundError(f"There is no file or folder {path}.")
        if not (self.path.is_file() or self.path.is_dir()):
            raise ValueError(f"{path} is a stream, which can be read only once. Save it to a file first.")
        if sep is not None and len(sep) != 1:
            raise ValueError(f"The separator must be one character, not {sep!r}.")
        if batch_size < 1 or (header_row or 0) < 0:
            raise ValueError("The batch size must be at least 1, and the header row at least 0.")
        if time_format and not time:
            raise ValueError("--time-format needs the column that it describes. Name that with --time.")
        names = (text,) if isinstance(text, str) else tuple(text)
        self.time_format = time_format
        self._layout = Layout(names, _codec(encoding), sep, header_row, sheet, quotes, batch_size)

        first = next(read_frames(self.path, self._layout), None)
        if first is None:
            raise ValueError(f"{path} holds no documents.")
        self.text_columns = [self.find_column(first, name) for name in names] or [self._evident_text(first)]
        self.time_column = None if time is None else self.find_column(first, time)

    def __iter__(self) -> Iterator[list[Document]]:
        return map(self.documents, self.tables())

    def read(self) -> list[Document]:
        """Read all the documents."""
        return self.documents(self.table())

    def tables(self) -> Iterator[pd.DataFrame]:
        """Yield the rows in batches, with all their columns, indexed by row number."""
        start = 0
        for table in read_frames(self.path, self._layout):
            table.index = pd.RangeIndex(start, start + len(table), name="row")
            start += len(table)
            # JSON objects may leave out a key for a whole batch.
            needed = [*self.text_columns, self.time_column]
            yield table.assign(**{name: None for name in needed if name is not None and name not in table})

    def table(self) -> pd.DataFrame:
        """Read all the rows, with all their columns, indexed by row number."""
        return pd.concat(self.tables())

    def documents(self, table: pd.DataFrame) -> list[Document]:
        """Make a document of each row of a frame from :meth:`table` or :meth:`tables`."""
        columns = [[self._as_text(cell, name) for cell in table[name].tolist()] for name in self.text_columns]
        table = table.copy(deep=False)
        texts = ["\n\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
        table[self.text_columns[0]] = pd.Series(texts, table.index, dtype=object)
        if self.time_format:
            table[self.time_column] = self._formatted_times(table[self.time_column])
        return as_documents(table, text=self.text_columns[0], time=self.time_column)

    def find_column(self, table: pd.DataFrame, name: str) -> str:
        """Return a column's name as the file spells it, whatever the letter case of `name`."""
        found = [column for column in table if column == name]
        found = found or [column for column in table if fold_name(column) == fold_name(name)]
        if not found:
            raise MissingColumnError(self.path, name, table.columns)
        if len(found) > 1:
            raise ValueError(f"{self.path.name} has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0]

    def _evident_text(self, table: pd.DataFrame) -> str:
        try:
            name = str(find_columns(table)[0])
        except ValueError as error:
            cause = str(error).rpartition(". Name")[0]
            raise ValueError(
                f"{cause}. Name the text with --text COLUMN; repeat it to join columns."
            ) from error
        # Taking a file's first document for its header would lose it.
        like_data = len(name.split()) > _MAX_WORDS_IN_NAME or name.endswith((".", "!", "。"))
        like_data |= not all(any(map(str.isalpha, str(column))) for column in table)
        if like_data and self._layout.header_row is None and (row := table.attrs.get("header_row")):
            raise ValueError(
                f"Row {row} of {self.path.name} looks like data, not column names ({name[:40]!r}). "
                "Pass --header-row 0 if there is no header, or else --text COLUMN or --header-row N."
            )
        return self.find_column(table, name)

    def _as_text(self, cell: Any, column: str) -> str:
        if isinstance(cell, str):
            return cell.strip()
        if isinstance(cell, bytes) or pd.api.types.is_list_like(cell):
            raise ValueError(
                f"The column {column!r} of {self.path.name} holds {type(cell).__name__} values, not text. "
                "Choose another with --text."
            )
        return "" if is_missing(cell) else str(cell)

    def _formatted_times(self, cells: pd.Series) -> pd.Series:
        written = cells.map(lambda cell: (str(cell).strip() or None) if isinstance(cell, str | int) else cell)
        times = pd.to_datetime(written, format=self.time_format, errors="coerce", utc=True)
        if len(unread := cells.index[times.isna() & written.notna()]):
            raise ValueError(
                f"The time in {name_rows(unread, cells)} is not written as {self.time_format!r}. "
                "Mend it, or check --time-format."
            )
        return times.dt.tz_localize(None)


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(
            f"Unknown encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16."
        ) from None
    # This one also reads UTF-8 without a byte-order mark.
    return "utf-8-sig" if name == "utf-8" else name
