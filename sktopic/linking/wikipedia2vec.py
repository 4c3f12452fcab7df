"""Wikipedia2Vec as a source for knowledge bases: converting its files, and having it train vectors."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from joblib import effective_n_jobs
from tqdm.auto import tqdm

from sktopic._extras import require
from sktopic.embeddings.formats import VectorFile
from sktopic.embeddings.lookup import existing_file
from sktopic.embeddings.wikipedia2vec import Wikipedia2VecModel, names_pickle
from sktopic.linking.from_vectors import Batch, write_from_vectors
from sktopic.text import ENTITY_PREFIX

_BATCH_ROWS = 10_000
_TRAINING_PROGRAM = """
import json, sys
sys.path, arguments = json.load(sys.stdin)
from sktopic.linking.wikipedia2vec_training import train_here
train_here(*arguments)
"""


def convert(
    file: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    language: str = "en",
    origin: str | None = None,
    verbose: bool = False,
) -> None:
    """Write the knowledge base for a text or ``.pkl`` file, without holding its vectors in memory.

    `origin` is what the credit names, by default the file.
    """
    file = existing_file(file)
    redirects: Iterable[tuple[str, str]] = ()
    if names_pickle(file):
        # Beside the result there is room for gigabytes; the system's temporary folder may be in memory.
        beside = Path(path).expanduser().absolute().parent
        beside.mkdir(parents=True, exist_ok=True)
        model = Wikipedia2VecModel.load(file, unpack_in=beside)
        language = model.language or language
        batches, n_rows = _model_batches(model), len(model.words) + len(model.titles)
        redirects = ((title, model.titles.restore_key(i)) for title, (i,) in model.redirects.iteritems())
    else:
        rows = VectorFile(file)
        batches, n_rows = _text_batches(rows), rows.promised_rows

    def counted(progress: tqdm) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            progress.update(len(batch[0]))

    source = f"Wikipedia2Vec (Yamada et al. 2020), trained on Wikipedia, from {origin or file.name}"
    with tqdm(desc="Converting", total=n_rows or None, unit=" rows", disable=not verbose) as progress:
        write_from_vectors(path, counted(progress), language=language, source=source, redirects=redirects)


def _text_batches(file: VectorFile) -> Iterator[Batch]:
    rows = iter(file)
    while batch := list(islice(rows, _BATCH_ROWS)):
        terms = [key for key, _, _ in batch]
        yield terms, file.parse(terms, [values for _, values, _ in batch]), None


def _model_batches(model: Wikipedia2VecModel) -> Iterator[Batch]:
    for prefix, keys, counts, offset in (
        ("", model.words, model.word_counts, 0),
        (ENTITY_PREFIX, model.titles, model.entity_counts, len(model.words)),
    ):
        for start in range(0, len(keys), _BATCH_ROWS):
            stop = min(start + _BATCH_ROWS, len(keys))
            terms = [prefix + keys.restore_key(i) for i in range(start, stop)]
            yield terms, model.copy_rows(offset + start, offset + stop), counts[start:stop, 1]


def train(
    dumps: Sequence[Path], folder: Path, *, dim: int, n_jobs: int | None, verbose: bool
) -> Wikipedia2VecModel:
    """Train the wikipedia2vec package's vectors on dumps, with working files in `folder`."""
    require("wikipedia2vec", "wikipedia2vec")
    model_file = folder / "wikipedia2vec.pkl"
    arguments = [dumps, model_file, int(dim), effective_n_jobs(n_jobs), bool(verbose)]
    # In a process of its own: on Windows and macOS the package's pools would run the user's script again.
    result = subprocess.run(
        [sys.executable, "-P", "-c", _TRAINING_PROGRAM],
        input=json.dumps([sys.path, arguments], default=os.fspath),
        stderr=None if verbose else subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if result.returncode:
        raise RuntimeError(
            f"Wikipedia2Vec's training stopped with exit code {result.returncode}. The default vectors need "
            f"less memory and less text. {(result.stderr or '')[-1000:]}"
        )
    return Wikipedia2VecModel.load(model_file)
