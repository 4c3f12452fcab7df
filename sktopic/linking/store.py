"""A knowledge base on disk: a folder of memory-mapped files and a manifest, with no pickle."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from marisa_trie import Trie
from numpy.typing import NDArray

from sktopic._files import atomic_path
from sktopic.linking.ranking import DEFAULT_WEIGHTS
from sktopic.linking.tables import COUNTS, SHARES, Tables

FORMAT_VERSION = 1
MANIFEST = "knowledge_base.json"
VECTORS = "vectors.npy"
_CREDIT = "CREDIT.txt"
_MAX_MANIFEST_BYTES = 1_000_000
# Reading gigabytes of vectors would make opening slow, so beyond this only their size is checked.
_MAX_CHECKED_VECTOR_BYTES = 200_000_000
_TABLE_ARRAYS = ("word_keys", "words", "alias_keys", "aliases", "candidates", "entities")
_NAME_TRIES = ("titles", "vocabulary", "redirects")
_NAME_ARRAYS = ("vocabulary_rows", "redirect_targets")
_FILES = (
    VECTORS,
    *(f"{name}.npy" for name in _TABLE_ARRAYS + _NAME_ARRAYS),
    *(f"{name}.marisa" for name in _NAME_TRIES),
)


class Names(NamedTuple):
    """The strings of a knowledge base. A trie numbers its strings from 0."""

    titles: Trie  # A title's number is its row among the entities.
    vocabulary: Trie
    vocabulary_rows: NDArray  # Each word's row among the vectors.
    redirects: Trie
    redirect_targets: NDArray  # Each redirect's entity.


def numbered(values: Mapping[str, int]) -> tuple[Trie, NDArray]:
    """Store a mapping as a trie of its keys and an array of its values."""
    trie = Trie(values)
    array = np.zeros(len(trie), dtype=np.min_scalar_type(max(values.values(), default=0)))
    for key, number in trie.iteritems():
        array[number] = values[key]
    return trie, array


def cache_folder() -> Path:
    """The folder in which knowledge bases are found by name."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("SKTOPIC_HOME") or user_cache_dir("sktopic")).expanduser() / "knowledge_bases"


@contextmanager
def new_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder that replaces the knowledge base at `path`, if any, once it is complete."""
    target = Path(path).expanduser()
    if target.exists() and not (target.is_dir() and _is_replaceable(target)):
        raise FileExistsError(
            f"{path} exists and holds something other than a knowledge base. Choose a new or empty folder."
        )
    with atomic_path(target) as folder:
        folder.mkdir()
        yield folder


def _is_replaceable(folder: Path) -> bool:
    names = {file.name for file in folder.iterdir()} - {".DS_Store"}
    return not names or (MANIFEST in names and names <= {MANIFEST, _CREDIT, *_FILES})


def write(folder: Path, tables: Tables, names: Names, source: str, vector_scale: float = 1.0) -> None:
    """Complete a folder. Vectors that were streamed into it stay as they are."""
    if not (folder / VECTORS).exists():
        np.save(folder / VECTORS, tables.vectors)
    for holder, arrays in ((tables, _TABLE_ARRAYS), (names, _NAME_ARRAYS)):
        for name in arrays:
            np.save(folder / f"{name}.npy", getattr(holder, name))
    for name in _NAME_TRIES:
        getattr(names, name).save(str(folder / f"{name}.marisa"))
    manifest = {
        "format_version": FORMAT_VERSION,
        "language": tables.language,
        "source": source,
        "determiner": f"{tables.determiner:016x}",
        "vector_scale": vector_scale,
        "center": tables.center.tolist(),
        "ranker": {name: weights.tolist() for name, weights in tables.ranker.items()},
        "files": {name: [(folder / name).stat().st_size, _checksum(folder / name)] for name in _FILES},
    }
    (folder / _CREDIT).write_bytes(f"{source}\n".encode())
    manifest["fingerprint"] = _fingerprint(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def state(folder: Path) -> frozenset[tuple[str, int, int, int]]:
    """Something that changes whenever one of a folder's files does."""
    with os.scandir(folder) as files:
        stats = {file.name: file.stat(follow_symlinks=False) for file in files}
    return frozenset((name, stat.st_ino, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items())


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read and check a folder's manifest."""
    with _reporting_damage(folder):
        _expect((folder / MANIFEST).stat().st_size <= _MAX_MANIFEST_BYTES, f"{MANIFEST} is over 1 MB")
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format_version"] > FORMAT_VERSION
        _expect(newer or manifest["fingerprint"] == _fingerprint(manifest), f"{MANIFEST} was changed")
    if newer:
        raise ValueError(
            f"The knowledge base at {folder} has format version {manifest['format_version']}, and this "
            f"sktopic reads up to version {FORMAT_VERSION}. Upgrade it: pip install --upgrade sktopic"
        )
    return manifest


def read(folder: Path, manifest: Mapping[str, Any]) -> tuple[Tables, Names]:
    """Check a folder's files and map them into memory."""
    with _reporting_damage(folder):
        for name in _FILES:
            size, checksum = manifest["files"][name]
            _expect((folder / name).stat().st_size == size, f"{name} should have {size:,} bytes")
            if name != VECTORS or size <= _MAX_CHECKED_VECTOR_BYTES:
                _expect(_checksum(folder / name) == checksum, f"{name} fails its checksum")

        def array(name: str) -> NDArray:
            # As a plain array: indexing the memmap subclass is several times slower.
            return np.asarray(np.lib.format.open_memmap(folder / f"{name}.npy", mode="r"))

        ranker = {name: np.array(weights, dtype=np.float64) for name, weights in manifest["ranker"].items()}
        ranker["hidden"] = ranker["hidden"].reshape(len(ranker["output"]), len(DEFAULT_WEIGHTS))
        tables = Tables(
            language=manifest["language"],
            determiner=int(manifest["determiner"], 16),
            vectors=array("vectors"),
            center=np.array(manifest["center"], dtype=np.float32),
            ranker=ranker,
            **{name: array(name) for name in _TABLE_ARRAYS},
        )
        for name in COUNTS:
            _expect(getattr(tables, name).dtype.names == COUNTS[name] + SHARES[name], f"{name} lacks columns")
        _expect(tables.vectors.shape[1:] == tables.center.shape, f"{VECTORS} has the wrong shape")
        tries = {name: Trie().mmap(str(folder / f"{name}.marisa")) for name in _NAME_TRIES}
        return tables, Names(**tries, **{name: array(name) for name in _NAME_ARRAYS})


def _expect(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


@contextmanager
def _reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(
            f"The knowledge base at {folder} is damaged ({error}). Copy, fetch or build it again."
        ) from error


def _fingerprint(manifest: Mapping[str, Any]) -> str:
    content = {key: value for key, value in manifest.items() if key != "fingerprint"}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
