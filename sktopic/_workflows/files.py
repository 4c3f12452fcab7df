"""From a corpus file to result files."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from sktopic._files import atomic_path
from sktopic._workflows.fitting import SAMPLE_SIZE, Outcome, say, search_and_fit, search_and_fit_in_batches
from sktopic.inspection import Analysis, analyze, tables, write_report
from sktopic.linking import EntityLinker
from sktopic.storage import CorpusFile, load_with_notes, save
from sktopic.storage.spreadsheet import write_csv
from sktopic.storage.table_files import MissingColumnError

MODEL_FILE = "model.sktopic"
RESULT_FILES = (MODEL_FILE, "topics.csv", "documents.csv", "report.html")
# Excel takes a CSV file for UTF-8 only if it has a byte-order mark.
_EXCEL = "utf-8-sig"

_Result = tuple[pd.DataFrame, Analysis]


def fit_file(
    corpus: CorpusFile,
    pipeline: Pipeline,
    counts: Sequence[int] | None,
    folder: Path,
    *,
    in_batches: bool,
    overwrite: bool,
) -> tuple[Outcome, pd.DataFrame]:
    """Fit a corpus, write the result files into a folder, and return the outcome and the table of topics."""
    for name in RESULT_FILES:
        _check_output(folder / name, corpus, overwrite)
    _announce(corpus)
    title = f"Topics in {corpus.path.resolve().name}"
    results: Iterable[_Result]
    if in_batches:
        outcome = search_and_fit_in_batches(pipeline, corpus, counts)
        results = _transformed(corpus, outcome.pipeline)
        if len(outcome.analysis.index) == SAMPLE_SIZE:
            title += f" (a sample of {SAMPLE_SIZE:,} documents)"
    else:
        table = corpus.table()
        outcome = search_and_fit(pipeline, corpus.documents(table), counts)
        results = [(table, outcome.analysis)]

    say(f"Writing {', '.join(RESULT_FILES)} in {folder}")
    # No earlier result is replaced until all the new ones are whole.
    with ExitStack() as stack:
        totals = _write_documents(results, stack.enter_context(_text_file(folder / "documents.csv", _EXCEL)))
        topics = tables.topics(outcome.analysis).assign(**totals)
        write_csv(topics.round(4), stack.enter_context(_text_file(folder / "topics.csv", _EXCEL)))
        write_report(
            outcome.analysis, None, stack.enter_context(atomic_path(folder / "report.html")), title=title
        )
        columns = {"text": corpus.text_columns, "time": corpus.time_column, "time_format": corpus.time_format}
        save(outcome.pipeline, folder / MODEL_FILE, notes={"columns": columns})
    return outcome, topics


def transform_file(
    model: Path,
    file: Path,
    options: dict[str, Any],
    out: Path | None,
    *,
    knowledge_base: Any,
    overwrite: bool,
) -> None:
    """Write each row of a file with its topics, batch by batch. `options` are those of `CorpusFile`."""
    estimator, notes = load_with_notes(
        model / MODEL_FILE if model.is_dir() else model, knowledge_base=knowledge_base
    )
    corpus = _open_like(file, options, notes.get("columns", {}))
    with _output(out, corpus, overwrite, _EXCEL) as stream:
        _write_documents(_transformed(corpus, estimator), stream)


def _open_like(file: Path, options: dict[str, Any], fitted: dict[str, Any]) -> CorpusFile:
    """Read the columns that the model was fitted on, where the file has them and the user names no others."""
    text = {"text": fitted["text"]} if fitted else {}
    for remembered in ({} if "time" in options else fitted, text):
        try:
            return CorpusFile(file, **remembered | options)
        except MissingColumnError:
            continue
    return CorpusFile(file, **options)


def link_file(corpus: CorpusFile, knowledge_base: str, out: Path | None, *, overwrite: bool) -> None:
    """Write one line of JSON for each row of a file, with its mentions."""
    with _output(out, corpus, overwrite, "utf-8") as stream:
        linker = EntityLinker(knowledge_base)
        for table in _with_progress(corpus):
            for document in linker.fit_transform(corpus.documents(table)):
                mentions = [
                    {"text": document.text[m.start : m.end], **m._asdict(), "score": round(m.score, 3)}
                    for m in document.mentions
                ]
                record = {"row": document.id, "text": document.text, "mentions": mentions}
                print(json.dumps(record, ensure_ascii=False), file=stream)


def _with_progress(corpus: CorpusFile) -> Iterator[pd.DataFrame]:
    with tqdm(unit=" rows", leave=False, disable=None) as bar:
        for table in corpus.tables():
            yield table
            bar.update(len(table))


def _announce(corpus: CorpusFile) -> None:
    columns = " and ".join(map(repr, corpus.text_columns))
    say(f"Reading {corpus.path}, with the text in {columns}")


def _transformed(corpus: CorpusFile, estimator: Any) -> Iterator[_Result]:
    return ((table, analyze(estimator, corpus.documents(table))) for table in _with_progress(corpus))


def _write_documents(results: Iterable[_Result], stream: IO[str]) -> dict[str, Any]:
    """Write the input's columns beside the topics', and return each topic's share and documents over all."""
    columns, sizes, mass = None, np.zeros(1, dtype=int), np.zeros(1)
    for table, analysis in results:
        is_first = columns is None
        # Every batch gets the first one's columns, though later JSON objects may have other keys.
        columns = table.columns if columns is None else columns
        table = table if table.columns.equals(columns) else table.reindex(columns=columns)
        found = tables.documents(analysis).rename(columns={"label": "topic_label"}).set_axis(table.index)
        renamed = {name: f"input_{name}" for name in [table.index.name, *found.columns]}
        write_csv(pd.concat([table.rename(columns=renamed), found.round(6)], axis=1), stream, header=is_first)
        sizes, mass = sizes + analysis.sizes, mass + analysis.proportions[analysis.filled].sum(axis=0)
    return {"share": mass / max(sizes.sum(), 1), "documents": sizes}


@contextmanager
def _output(path: Path | None, corpus: CorpusFile, overwrite: bool, encoding: str) -> Iterator[IO[str]]:
    if path is not None:
        _check_output(path, corpus, overwrite)
    _announce(corpus)
    with nullcontext(sys.stdout) if path is None else _text_file(path, encoding) as stream:
        yield stream


def _check_output(path: Path, corpus: CorpusFile, overwrite: bool) -> None:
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
def _text_file(path: Path, encoding: str) -> Iterator[IO[str]]:
    with atomic_path(path) as new, new.open("w", encoding=encoding, errors="replace", newline="") as stream:
        yield stream
