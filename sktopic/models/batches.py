"""Fit a pipeline to a corpus that is larger than memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from sktopic._core.corpus import BLOCK_CELLS, Block, Corpus, LocalCorpus
from sktopic.linking import EntityLinker
from sktopic.models.base import BaseTopicModel
from sktopic.models.chain import FittedChain, flatten
from sktopic.models.inputs import Description
from sktopic.models.partitions import InMemory, Partitions, blocks_of, has_rows, joined
from sktopic.models.training import all_or_nothing
from sktopic.text import Timeline


def fit_batches(pipeline: Pipeline | BaseTopicModel, batches: Iterable[Any]) -> Any:
    """Fit a pipeline to documents that come in batches, holding only one batch in memory at a time.

    The batches are read twice: once for the vocabulary, and once to write their counts to a temporary
    folder (``TMPDIR`` says where). The model then makes its passes over that folder, so it is as good as
    one from ``fit``, whatever the order of the documents.

    Parameters
    ----------
    pipeline : Pipeline or topic model
        Ending in the topic model. A bare model takes batches of counts.
    batches : iterable
        Of lists of texts or of data frames. It must start afresh each time: a list, or an object with
        ``__iter__``, but not a generator.

    Returns
    -------
    The same pipeline, fitted.
    """
    *steps, model = flatten(pipeline)
    if not isinstance(model, BaseTopicModel):
        raise TypeError(f"The pipeline must end in ETM, DynamicETM or ELDA, not {type(model).__name__}.")
    if steps and isinstance(batches, Iterator):
        raise TypeError(
            "batches is read twice, but a generator or other iterator can be read only once. "
            "Pass a list, or an object whose __iter__ starts from the beginning."
        )

    def after(n_steps: int) -> Iterator[Any]:
        return map(FittedChain(tuple(steps[:n_steps]), model).vectorize, batches)

    with all_or_nothing(*steps), TemporaryDirectory(prefix="sktopic-") as folder:
        for index, step in enumerate(steps):
            if hasattr(step, "fit_batches"):
                step.fit_batches(after(index))
            elif get_tags(step).requires_fit and not isinstance(step, EntityLinker):
                raise TypeError(
                    f"{type(step).__name__} cannot learn from batches. Use EntityAwareVectorizer."
                )
            else:
                step.fit(next(after(index), []))
        model.fit(OnDisk(after(len(steps)), Path(folder), type(model).__name__))
    return pipeline


class OnDisk(Partitions):
    """Count matrices in a folder, gathered into files of about one block each."""

    def __init__(self, matrices: Iterable[Any], folder: Path, whom: str) -> None:
        self.folder = folder
        self.files: list[tuple[Path, Description]] = []
        waiting: list[InMemory] = []
        for matrix in filter(has_rows, matrices):
            waiting.append(InMemory(matrix, whom))
            if sum(part.matrix.nnz for part in waiting) >= BLOCK_CELLS // 2:
                self._write(waiting)
        if waiting:
            self._write(waiting)
        if not self.files:
            raise ValueError("batches is empty, so there is nothing to fit.")
        self.description = joined([description for _, description in self.files])

    def _write(self, waiting: list[InMemory]) -> None:
        path = self.folder / f"{len(self.files)}.npz"
        self.files.append((path, joined([part.description for part in waiting])))
        sp.save_npz(path, sp.vstack([part.matrix for part in waiting], "csr", np.float32), compressed=False)
        waiting.clear()

    def corpus(self, timeline: Timeline | None, device: torch.device) -> Corpus:
        return LocalCorpus(_BlocksOnDisk(self.files, timeline, device))


@dataclass
class _BlocksOnDisk:
    files: list[tuple[Path, Description]]
    timeline: Timeline | None
    device: torch.device

    def __iter__(self) -> Iterator[Block]:
        for path, description in self.files:
            for index, block in enumerate(
                blocks_of(sp.load_npz(path), description.times, self.timeline, self.device)
            ):
                memo = path.with_suffix(f".{index}.pt")
                if memo.exists():
                    block.memo = torch.load(memo, weights_only=True)
                yield block
                torch.save(block.memo, memo)
