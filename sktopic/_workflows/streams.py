"""Where a command's progress and results go."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

import pandas as pd
from tqdm import tqdm

from sktopic._files import atomic_path
from sktopic.storage import CorpusFile


def say(message: str) -> None:
    """Report progress, on standard error."""
    tqdm.write(message, file=sys.stderr)


def announce(corpus: CorpusFile) -> None:
    columns = " and ".join(map(repr, corpus.text_columns))
    say(f"Reading {corpus.path}, with the text in {columns}")


def with_progress(corpus: CorpusFile) -> Iterator[pd.DataFrame]:
    with tqdm(unit=" rows", leave=False, disable=None) as bar:
        for table in corpus.tables():
            yield table
            bar.update(len(table))


def check_output(path: Path, corpus: CorpusFile, overwrite: bool) -> None:
    """Refuse now what would otherwise fail, or lose something, after all the work."""
    home = next(folder for folder in path.absolute().parents if folder.exists())
    if not (home.is_dir() and os.access(home, os.W_OK)):
        raise PermissionError(f"{home} is no folder that can be written to. Choose another --out.")
    if path.exists() and path.samefile(corpus.path):
        raise ValueError(f"{path} is the input, and would be lost. Choose another --out.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder, where a file must go. Choose another --out.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another --out, or pass --overwrite.")


@contextmanager
def output(path: Path | None, corpus: CorpusFile, overwrite: bool, encoding: str) -> Iterator[IO[str]]:
    """A stream to a file that appears only when it is whole, or without a path to standard output."""
    if path is not None:
        check_output(path, corpus, overwrite)
    announce(corpus)
    with nullcontext(sys.stdout) if path is None else text_file(path, encoding) as stream:
        yield stream


@contextmanager
def text_file(path: Path, encoding: str) -> Iterator[IO[str]]:
    with atomic_path(path) as new, new.open("w", encoding=encoding, errors="replace", newline="") as stream:
        yield stream
