"""Read each kind of corpus file as a stream of data frames, with cells as the file has them."""

import bz2
import csv
import gzip
import json
import lzma
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

Row = list[Any]

_DECOMPRESSORS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
# In order of preference: a name such as "Price, EUR" is likelier than one with a semicolon.
_SEPARATORS = "\t;,|"
# A table of one column has no separator. This character stands in, since no text uses it.
_NO_SEPARATOR = "\x1f"
_HEAD_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """What the user has said about a file. :class:`CorpusFile` describes the fields."""

    text: tuple[str, ...]
    encoding: str
    sep: str | None
    header_row: int | None
    sheet: str | None
    quotes: bool
    batch_size: int


class MissingColumnError(ValueError):
    """The file lacks a column that was asked for."""

    def __init__(self, path: Path, name: str, columns: Iterable[Any]) -> None:
        found = [str(column)[:40] for column in islice(columns, 30)]
        super().__init__(f"{path.name} has no column {name!r}. Found {found}; check the name, or pass --sep.")


def read_frames(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in order, ``layout.batch_size`` at a time."""
    if path.is_dir():
        return _from_records(_folder_records(path, layout), layout)
    suffix = (path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return _read_workbook(path, layout)
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path, layout)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _from_records(_json_records(path, layout), layout)
    # Excel saves tab-separated tables as .txt.
    says_table = layout.sep or layout.header_row is not None or layout.text
    if suffix in (".csv", ".tsv", ".tab") or layout.sep or (suffix in _TEXT_SUFFIXES and says_table):
        return _read_delimited(path, layout)
    if suffix in _TEXT_SUFFIXES:
        return _from_records(({"text": line.rstrip("\r\n")} for line in _lines(path, layout)), layout)
    raise ValueError(
        f"Cannot tell the format of {path.name} from its ending. Use .csv, .tsv, .xlsx, .jsonl, .parquet, "
        ".txt (one document a line) or a folder of text files, or pass --sep for a delimited file."
    )


def fold_name(name: Any) -> str:
    """A column name without the differences that people do not mean: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def _lines(path: Path, layout: Layout) -> Iterator[str]:
    opener = _DECOMPRESSORS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=layout.encoding) as stream:
            yield from stream
    except UnicodeError as error:
        raise ValueError(
            f"{path.name} is not {layout.encoding.removesuffix('-sig').upper()} text. Pass its encoding: "
            "--encoding cp1252 for most files from Western Windows, utf-16 for Excel's Unicode text."
        ) from error
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if opener is open:
            raise
        raise ValueError(f"{path.name} cannot be unpacked ({error}). Get a new copy of it.") from error


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def _from_records(records: Iterable[dict[str, Any]], layout: Layout) -> Iterator[pd.DataFrame]:
    return (pd.DataFrame(chunk, dtype=object) for chunk in _chunks(records, layout.batch_size))


def _folder_records(folder: Path, layout: Layout) -> Iterator[dict[str, str]]:
    others = []
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.is_dir() or any(part.startswith(".") for part in name.parts):
            continue
        if file.suffix.lower() in _TEXT_SUFFIXES:
            yield {"file": name.as_posix(), "text": "".join(_lines(file, layout))}
        else:
            others.append(name)
    if others:
        warnings.warn(
            f"Left out {len(others):,} of the files in {folder}, such as {others[0]}: "
            "only those ending in .txt, .text, .md or nothing are read.",
            stacklevel=2,
        )


def _json_records(path: Path, layout: Layout) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(_lines(path, layout), 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ValueError(
                f"Line {number:,} of {path.name} is not a JSON object: {line.strip()[:40]!r}. "
                'JSON Lines has one whole object on each line, such as {"text": "..."}.'
            )
        yield record


def _read_parquet(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            for batch in file.iter_batches(layout.batch_size):
                # Without pandas' metadata a stored index, often the dates, is a column like any other.
                yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except pyarrow.ArrowException as error:
        raise ValueError(f"{path.name} cannot be read as Parquet: {error}") from error


def _read_workbook(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError

    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            names = [name for name in book.sheet_names if fold_name(layout.sheet or name) == fold_name(name)]
            if not names:
                raise ValueError(f"{path.name} has no sheet {layout.sheet!r}, only {book.sheet_names}.")
            frames = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from error
    sheets = {name: frame.to_numpy().tolist() for name, frame in frames.items()}
    filled = [name for name in names if sheets[name]] or names[:1]
    holding = [name for name in filled if any(_holds(row, layout.text) for row in sheets[name][:_HEAD_ROWS])]
    candidates = holding or filled
    if len(candidates) > 1:
        raise ValueError(f"{path.name} has data in the sheets {candidates}. Choose one with --sheet.")
    rows = sheets[candidates[0]]
    header = _find_header(path, rows[:_HEAD_ROWS], lambda start: rows[start:_HEAD_ROWS], layout)
    return _from_rows(path, enumerate(rows[header:], header + 1), layout)


def _read_delimited(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    # The csv module's own limit on a cell is 128 kB, less than many documents.
    csv.field_size_limit(2**31 - 1)
    lines = _lines(path, layout)
    head = list(islice(lines, _HEAD_ROWS + (layout.header_row or 0)))

    def rows_from(start: int) -> Iterator[Row]:
        return csv.reader(head[start:], **_dialect(head[start], layout))

    header = _find_header(path, (next(rows_from(start)) for start in range(len(head))), rows_from, layout)
    rows = _split(path, chain(head[header:], lines), header + 1, _dialect(head[header], layout))
    return _from_rows(path, rows, layout)


def _dialect(header: str, layout: Layout) -> dict[str, Any]:
    # The header alone is sniffed: in the rows below, the commas and apostrophes of prose mislead.
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = layout.sep or sniffer.sniff(header[:1000].replace("'", ""), _SEPARATORS).delimiter
    except csv.Error:
        separator = _NO_SEPARATOR
    quoting = csv.QUOTE_MINIMAL if layout.quotes else csv.QUOTE_NONE
    return {"delimiter": separator, "quoting": quoting, "skipinitialspace": True}


def _split(path: Path, lines: Iterable[str], number: int, dialect: dict) -> Iterator[tuple[int, Row]]:
    """Yield each row with the number of its first line."""
    consumed: list[str] = []

    def remembering() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    for row in csv.reader(remembering(), **dialect):
        if len(consumed) > 1:
            # A stray quotation mark would swallow the rows below it, so a row of several lines must be exact.
            try:
                list(csv.reader(consumed, strict=True, **dialect))
            except csv.Error as error:
                raise ValueError(
                    f"A quotation mark that opens on line {number:,} of {path.name} is not closed properly. "
                    "Mend that line, or pass --no-quotes if quotation marks are plain text in this file."
                ) from error
        yield number, row
        number += len(consumed)
        consumed.clear()


def _filled(cells: Sequence[Any]) -> bool:
    return any(str(cell).strip() for cell in cells)


def _holds(row: Row, names: Sequence[str]) -> bool:
    return not set(map(fold_name, names)).isdisjoint(map(fold_name, row))


def _find_header(
    path: Path, head: Iterable[Row], rows_from: Callable[[int], Iterable[Row]], layout: Layout
) -> int:
    """The position of the header, or of the first row if there is no header.

    `rows_from` gives the first rows as they would be split if the one at a position were the header.
    """
    filled = {position: row for position, row in enumerate(head) if _filled(row)}
    if not filled:
        raise ValueError(f"{path.name} is empty.")
    if layout.header_row == 0:
        return min(filled)
    if layout.header_row is not None:
        if layout.header_row - 1 not in filled:
            raise ValueError(f"Row {layout.header_row} of {path.name} is empty. Check --header-row.")
        return layout.header_row - 1
    candidates = [position for position, row in filled.items() if not layout.text or _holds(row, layout.text)]
    if not candidates:
        likely = next((row for row in filled.values() if _filled(row[1:])), filled[min(filled)])
        raise MissingColumnError(path, layout.text[0], likely)
    # A row with nothing beyond its first cell is a title, unless the whole table has one column.
    wide = next((position for position in candidates if _filled(filled[position][1:])), candidates[0])
    widths = [len(row) for row in rows_from(wide) if _filled(row)][1:]
    return wide if widths.count(len(filled[wide])) > len(widths) / 2 else candidates[0]


def _from_rows(path: Path, rows: Iterator[tuple[int, Row]], layout: Layout) -> Iterator[pd.DataFrame]:
    """Frames from numbered rows, of which the first is the header."""
    header_number, header = next(rows)
    if layout.header_row == 0:
        rows, header = chain([(header_number, header)], rows), [""] * len(header)
    names = [str(name).strip() or f"column_{position}" for position, name in enumerate(header, 1)]
    width = len(names)

    def fitted() -> Iterator[Row]:
        skipped = 0
        for number, row in rows:
            if len(row) > width and _filled(row[width:]):
                raise ValueError(
                    f"Line {number:,} of {path.name} has {len(row)} cells, but line {header_number} has "
                    f"{width}. Put quotation marks around cells that hold the separator, "
                    "or check --sep and --header-row."
                )
            # In a table of one column, a lone "" is how an empty document is written.
            if _filled(row) or len(row) == width == 1:
                yield row[:width] + [""] * (width - len(row))
            else:
                skipped += 1
        if skipped:
            warnings.warn(f"Skipped wholly empty rows in {path.name}: {skipped:,}.", stacklevel=2)

    for chunk in _chunks(fitted(), layout.batch_size):
        frame = pd.DataFrame(chunk, columns=names, dtype=object)
        frame.attrs["header_row"] = header_number
        yield frame
