"""Opening a vector file as bytes, whatever it is compressed with."""

import bz2
import errno
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise ValueError(
                f"{path} holds {len(names)} files ({', '.join(names[:5])}). "
                "Unpack it and pass the one that you want."
            )
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def is_compressed(path: Path) -> bool:
    """Whether the file's name ends as a compressed file's does."""
    return path.suffix.lower() in _OPENERS


def content_suffix(path: Path) -> str:
    """The suffix that tells what the file holds: ``.pkl`` for ``model.pkl.bz2``."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for reading, unpacking on the fly. Damaged compression raises ``ValueError``."""
    try:
        raw = _OPENERS[path.suffix.lower()](path) if is_compressed(path) else io.FileIO(path)
        with io.BufferedReader(raw, buffer_size=1 << 16) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        # Only the system's own errors, such as a full disk, have a number. A damaged zip seeks wildly.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        raise ValueError(
            f"{path} is damaged, cut short, or not the {path.suffix} file that its name says ({error}). "
            "Download it again, or correct its name."
        ) from error
