"""Files with a key and a vector in each row: word2vec, GloVe, fastText's .vec and Wikipedia2Vec's text.

gensim's reader holds every row in memory and stops at a key that has a space, so it cannot serve here.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import mode
from typing import BinaryIO

import numpy as np

from sktopic.embeddings.compression import open_bytes

MAX_DIMENSIONS = 20_000
_MAX_ROW_BYTES = 1 << 20
_MAX_KEY_BYTES = 1 << 12
_HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(\n|\Z)")
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_MORE_WORDS = re.compile(rb"[^\x00-\x1f]{0,1000} ")
_TINY, _HUGE = np.array([1e-12, 1e5], np.float32).view(np.uint32)
_FOREIGN_FORMATS = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "is a pickle, and opening one can run code. If you trust it, load it yourself, for instance with "
        "gensim's KeyedVectors.load, and pass the object. A Wikipedia2Vec model's name must end in .pkl"
    ),
    (b"\xba\x16\x4f\x2f",): "is a fastText model. Pass the .vec file that is published beside it",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"PK\x03\x04"): (
        "is compressed, but its name does not say so. End the name in .gz, .bz2, .xz or .zip, or unpack it"
    ),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it as UTF-8",
}


class VectorFile:
    """The rows of a vector file, streamed. The layout is told from the first megabyte.

    A row's values stay bytes until `parse` is asked for them, since most rows are never needed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_bytes(path) as stream:
            head = stream.read(_MAX_ROW_BYTES)
        for signatures, advice in _FOREIGN_FORMATS.items():
            if head.startswith(signatures):
                raise ValueError(f"{path} {advice}.")

        self.start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        header = _HEADER.match(head, self.start)
        self.start = header.end() if header else self.start
        self.promised_rows = int(header[1]) if header else 0
        body = head[self.start :]
        lines = [line for line in body.split(b"\n", 32)[:32] if line.strip()]
        widths = [_count_values(line) for line in lines] or [0]
        self.dimensions = int(header[2]) if header else mode(widths)
        if not lines or not 0 < self.dimensions <= MAX_DIMENSIONS:
            raise ValueError(
                f"{path} does not look like a vector file: it starts with {head[:40]!r}. Each line must be a "
                f"key and 1 to {MAX_DIMENSIONS:,} numbers, separated by spaces. Pass a word2vec, GloVe, "
                "fastText .vec or Wikipedia2Vec file."
            )
        if mode(widths) > self.dimensions:
            raise self._broken(f"its first line promises {self.dimensions} values a row, not {mode(widths)}")
        self.binary = bool(header) and self.dimensions not in widths and _is_binary(body)
        self._separator = b"\t" if all(b"\t" in line.rstrip() for line in lines) else b" "

    def __iter__(self) -> Iterator[tuple[str, bytes, int]]:
        """Yield each row's key, its unparsed values, and the offset at which it ends."""
        n_rows, end = 0, self.start
        with open_bytes(self.path) as stream:
            stream.seek(end)
            lines = iter(partial(stream.readline, _MAX_ROW_BYTES), b"")
            for row in self._binary_rows(stream) if self.binary else lines:
                end += len(row)
                if self.binary or not row.isspace():
                    n_rows += 1
                    key, values = self._split(row)
                    yield key, values, end
        # Binary rows have no other check on their length, whereas adding a line to a text file is harmless.
        if n_rows < self.promised_rows or (self.binary and n_rows > self.promised_rows):
            raise self._broken(
                f"its first line promises {self.promised_rows:,} rows, but it has {n_rows:,}",
                "If you shortened it on purpose, correct that line; otherwise download it again.",
            )

    def read_spans(self, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bytes]]:
        """Yield the key and values of the rows between these ascending offsets, known from a first pass."""
        with open_bytes(self.path) as stream:
            for start, end in spans:
                stream.seek(start)
                row = stream.read(end - start)
                # Blank lines before a row fall within its span.
                yield self._split(row if self.binary else row.rstrip().rpartition(b"\n")[2])

    def parse(self, keys: list[str], values: list[bytes]) -> np.ndarray:
        """Turn rows' values into a float32 array of shape (len(keys), dimensions)."""
        try:
            if self.binary or not values:
                vectors = np.frombuffer(b"".join(values), "<f4")
            else:
                vectors = np.loadtxt(values, np.float32, comments=None, encoding="latin-1")
            if np.isfinite(vectors).all():
                return vectors.reshape(len(keys), self.dimensions)
        except ValueError:
            pass
        if len(keys) > 1:
            return np.concatenate([self.parse([key], [row]) for key, row in zip(keys, values, strict=True)])
        raise self._broken(f"the values of {keys[0][:40]!r} are not {self.dimensions} finite numbers")

    def _split(self, row: bytes) -> tuple[str, bytes]:
        if self.binary:
            size = 4 * self.dimensions
            return row[: -size - 1].lstrip(b"\n").decode(errors="replace"), row[-size:]
        key, _, values = row.rstrip().partition(self._separator)
        if not values or values.count(b" ") != self.dimensions - 1:
            # The key has spaces, or is one: only counting from the right tells where it ends.
            fields = row.rsplit(None, self.dimensions)
            if b"\r" in fields[0].strip():
                raise self._broken("its lines end in carriage returns", "Save it with LF or CRLF line ends.")
            if len(fields) + row[:1].isspace() <= self.dimensions:
                raise self._broken(
                    f"the row of {key[:40].decode(errors='replace')!r} has {len(fields) - 1} values, "
                    f"not {self.dimensions}"
                )
            key, values = b"".join(fields[: -self.dimensions]), b" ".join(fields[-self.dimensions :])
        return key.decode(errors="replace"), values

    def _binary_rows(self, stream: BinaryIO) -> Iterator[bytes]:
        size = 4 * self.dimensions
        block, start = b"", 0
        while True:
            if len(block) - start < size + 2 * _MAX_KEY_BYTES:
                block, start = block[start:] + stream.read(_MAX_ROW_BYTES), 0
            values = block.find(b" ", start, start + _MAX_KEY_BYTES) + 1
            if not values or values + size > len(block):
                if block[start:].strip():
                    raise self._broken(f"no whole row starts at {block[start : start + 20]!r}")
                return
            if more := _MORE_WORDS.match(block, values):
                values = self._likeliest_start(block, values, more.end())
            yield block[start : values + size]
            start = values + size

    def _likeliest_start(self, block: bytes, first: int, last: int) -> int:
        """Where the values start, when what follows the key's first space could be more of the key.

        The format cannot say. But text, or floats read out of step, give absurd magnitudes.
        """
        best, fewest = first, self.dimensions + 1
        for start in range(first, min(last, len(block) - 4 * self.dimensions) + 1):
            if block[start - 1] == ord(" ") and fewest:
                # Compared as integers, which keeps the order and gives no warning about NaN.
                bits = np.frombuffer(block, "<u4", self.dimensions, start) & 0x7FFFFFFF
                n_absurd = np.count_nonzero((bits > 0) & ((bits < _TINY) | (bits > _HUGE)))
                if n_absurd < fewest:
                    best, fewest = start, int(n_absurd)
        return best

    def _broken(self, cause: str, remedy: str = "Download or export it again.") -> ValueError:
        return ValueError(f"The vector file {self.path} is damaged or cut short: {cause}. {remedy}")


def _count_values(line: bytes) -> int:
    """How many numbers end the line, leaving it a key."""
    fields = line.partition(b"\t")[2].split() if b"\t" in line.rstrip() else line.split()[1:]
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(fields)))


def _is_binary(body: bytes) -> bool:
    return bool(_CONTROL_BYTE.search(body)) or "\ufffd" in body[:100].decode(errors="replace")[:-1]
