"""From a corpus file to its topics' files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from sktopic._files import atomic_path
from sktopic._workflows import fitting
from sktopic._workflows.streams import announce, check_output, output, say, text_file, with_progress
from sktopic.inspection import Analysis, analyze, tables, write_report
from sktopic.inspection.report import linked_language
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
    recipe: fitting.Recipe,
    folder: Path,
    *,
    counts: Sequence[int] | None,
    by: str | None,
    in_batches: bool,
    overwrite: bool,
) -> tuple[fitting.Outcome, pd.DataFrame]:
    """Fit a corpus, write the result files into a folder, and return the outcome and the table of topics."""
    for name in RESULT_FILES:
        check_output(folder / name, corpus, overwrite)
    announce(corpus)
    table = fitting.draw_sample(corpus, recipe.model.random_state) if in_batches else corpus.table()
    groups = None if by is None else table[corpus.find_column(table, by)].replace("", None)
    documents = corpus.documents(table)
    pipeline = recipe.pipeline_for(documents)

    title = f"Topics in {corpus.path.resolve().name}"
    results: Iterable[_Result]
    if in_batches:
        outcome = fitting.search_and_fit_in_batches(pipeline, corpus, documents, counts)
        results = _transformed(corpus, outcome.pipeline)
        if len(table) == fitting.SAMPLE_SIZE:
            title += f" (a sample of {len(table):,} documents)"
    else:
        outcome = fitting.search_and_fit(pipeline, documents, counts)
        results = [(table, outcome.analysis)]

    say(f"Writing {', '.join(RESULT_FILES)} in {folder}")
    # No earlier result is replaced until all the new ones are whole.
    with ExitStack() as stack:
        totals = _write_documents(results, stack.enter_context(text_file(folder / "documents.csv", _EXCEL)))
        topics = tables.topics(outcome.analysis).assign(**totals)
        write_csv(topics.round(4), stack.enter_context(text_file(folder / "topics.csv", _EXCEL)))
        report = stack.enter_context(atomic_path(folder / "report.html"))
        # The analysis may have started from linked documents, and then does not know the linker.
        language = linked_language(pipeline)
        write_report(outcome.analysis, None, report, title=title, by=groups, language=language)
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
    with output(out, corpus, overwrite, _EXCEL) as stream:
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


def _transformed(corpus: CorpusFile, estimator: Any) -> Iterator[_Result]:
    return ((table, analyze(estimator, corpus.documents(table))) for table in with_progress(corpus))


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
