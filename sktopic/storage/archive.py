"""The container of a saved model: a ZIP file of one JSON manifest and NumPy arrays."""

import json
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from sktopic._files import atomic_path

Manifest = dict[str, Any]
Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1
MAX_FILE_SIZE = 16 * 2**30
MAX_MANIFEST_SIZE = 2**30
# MIGRATIONS[n] edits the content of a version n file in place, so that it is that of version n + 1.
# Add one, and raise FORMAT_VERSION, whenever a stored class or attribute is renamed or changes its meaning.
MIGRATIONS: dict[int, Callable[[Manifest, Arrays], None]] = {}

_MANIFEST = "manifest.json"
# What zipfile, json and NumPy, or the constructors of stored values, raise when given the wrong bytes.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    np.ma.MAError,
    re.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


class UnreadableModelError(ValueError):
    """A saved model that cannot be opened."""


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn any failure to make sense of a file's content into one error that names the file."""
    try:
        yield
    except UnreadableModelError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise UnreadableModelError(
            f"{path} is damaged, or is no file from sktopic.save "
            f"({type(error).__name__}: {str(error)[:200]}). Get a new copy, or save the model again."
        ) from error


def write_archive(path: Path, manifest: Manifest, arrays: Arrays) -> None:
    """Write a manifest and the arrays that it names, atomically."""
    content = json.dumps({"format": "sktopic", "version": FORMAT_VERSION, **manifest}, allow_nan=False)
    _check_size("The model", len(content), sum(array.nbytes for array in arrays.values()) + len(content))
    with atomic_path(path) as new, zipfile.ZipFile(new, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), content)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: Path) -> tuple[Manifest, Arrays]:
    """Read a manifest and its arrays, brought up to the current format version."""
    size = path.stat().st_size
    with path.open("rb") as stream, reporting_damage(path), zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        # Nothing is compressed, so a small file cannot unpack to a large one.
        if any(member.compress_type for member in members) or sum(m.file_size for m in members) > size:
            raise ValueError("its members are compressed or overlap")
        _check_size(str(path), archive.getinfo(_MANIFEST).file_size, size, UnreadableModelError)
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != "sktopic":
            raise ValueError("it has another format")
        if manifest["version"] > FORMAT_VERSION:
            raise UnreadableModelError(
                f"{path} has format version {manifest['version']}, and this sktopic reads up to "
                f"{FORMAT_VERSION}. Upgrade sktopic."
            )
        arrays = {m.filename: _read_array(archive, m) for m in members if m.filename != _MANIFEST}
        for version in range(manifest["version"], FORMAT_VERSION):
            MIGRATIONS[version](manifest, arrays)
    return manifest, arrays


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        # NumPy allocates what the header claims, so the claim is checked first.
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename} has an unknown version")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if not dtype.itemsize or math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError(f"{member.filename} has the wrong length")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def _check_size(what: str, manifest: int, total: int, error: type[ValueError] = ValueError) -> None:
    if manifest > MAX_MANIFEST_SIZE or total > MAX_FILE_SIZE:
        raise error(
            f"{what} takes {total / 2**30:.1f} GiB, of which {manifest / 2**30:.1f} are not arrays; "
            f"the limits are {MAX_FILE_SIZE >> 30} and {MAX_MANIFEST_SIZE >> 30} GiB. Give large embeddings "
            "as a file's path or a knowledge base, which are stored by reference."
        )
