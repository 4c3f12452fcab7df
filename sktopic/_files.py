"""Writing files so that an interruption loses nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder, and move that to `path` on success.

    Nothing exists at the yielded path yet. It has the same name as `path`, in a hidden folder
    beside it. Whatever was at `path` stays untouched until the block has ended without an error,
    and is then replaced whole: callers decide beforehand whether a folder may be replaced.
    A file never replaces a folder, nor a folder a file. Missing parent folders are made.
    """
    # Resolved, so that a symbolic link keeps pointing at the new content.
    target = Path(path).expanduser().resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise FileExistsError(f"{path} is a device or a pipe, which must not be replaced. Name a file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".sktopic-", dir=target.parent))
    new, old = staging / target.name, staging / f"{target.name}.previous"
    try:
        yield new
        if target.exists():
            if new.is_dir() != target.is_dir():
                kind = "folder" if target.is_dir() else "file"
                raise FileExistsError(f"{path} is an existing {kind}. Choose another path.")
            shutil.copymode(target, new)
        _flush(new)
        if target.is_dir():
            # No system call replaces a folder that has content, so the old one steps aside first.
            target.rename(old)
        new.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(staging, ignore_errors=True)


def _flush(path: Path) -> None:
    # Otherwise a power cut can leave the new name on an empty file.
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file() and os.access(file, os.W_OK):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
