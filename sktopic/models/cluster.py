"""A corpus that stays on Dask's workers, while the solver runs here and asks them for sums."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from typing import Any

import torch

from sktopic._core.corpus import Block, Corpus, LocalCorpus, Result
from sktopic._core.tensors import add, to_device, to_numpy
from sktopic._extras import require
from sktopic.models.inputs import Description
from sktopic.models.partitions import InMemory, Partitions, has_rows, joined
from sktopic.text import Timeline

ATTEMPTS = 3


def is_on_dask(X: Any) -> bool:
    """Whether X is a Dask array, or a list of futures or delayed values."""
    part = X[0] if isinstance(X, list | tuple) and X else X
    return type(part).__module__.split(".")[0] in ("dask", "distributed")


class OnDask(Partitions):
    def __init__(self, X: Any, whom: str) -> None:
        try:
            self.client = require("distributed", "dask").get_client()
        except ValueError:
            raise ValueError(
                "X is made of Dask's objects, but no client runs. Start a dask.distributed.Client."
            ) from None
        parts = X if isinstance(X, list | tuple) else X.rechunk({1: -1}).to_delayed().ravel()
        parts = self.client.compute(list(parts))
        parts = list(compress(parts, self.client.gather(self.client.map(has_rows, parts))))
        if not parts:
            raise ValueError("All parts of X are empty, so there is nothing to fit.")
        self.parts = self.client.map(InMemory, parts, whom=whom, pure=False)
        self.description = joined(self.client.gather(self.client.map(_describe, self.parts)))

    def corpus(self, timeline: Timeline | None, device: torch.device) -> Corpus:
        blocks = self.client.map(InMemory.blocks, self.parts, timeline=timeline, device=device, pure=False)
        return DaskCorpus(self.client, blocks, device)


@dataclass
class DaskCorpus:
    client: Any
    parts: list[Any]
    """Futures of lists of blocks. Dask makes a dead worker's anew, and their documents start from cold."""
    device: torch.device

    def total(self, function: Callable[..., Result], *arguments: Any) -> Result:
        request = _Request(function, to_numpy(arguments))
        for _ in range(ATTEMPTS - 1):
            try:
                return self._total(request)
            except (CancelledError, OSError):
                # The request was lost with a worker; unlike the blocks, Dask has no recipe for it.
                continue
        return self._total(request)

    def _total(self, request: "_Request") -> Any:
        require("distributed", "dask").wait(self.parts)
        holders, by_worker = self.client.who_has(self.parts), defaultdict(list)
        for part in self.parts:
            by_worker[min(holders[part.key], default=None)].append(part)
        sent = self.client.scatter(request, hash=False)
        # One task for each worker, so that one set of statistics comes back however many parts it holds.
        answers = [
            self.client.submit(
                _answer, sent, parts, workers=worker, allow_other_workers=bool(worker), pure=False
            )
            for worker, parts in by_worker.items()
        ]
        return to_device(reduce(add, self.client.gather(answers)), self.device)


class _Request:
    # Not a tuple or dataclass, which Dask would take apart.
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments


def _describe(part: InMemory) -> Description:
    return replace(part.description, token_order=None)


def _answer(request: _Request, parts: list[list[Block]]) -> Any:
    blocks = [block for part in parts for block in part]
    return to_numpy(
        LocalCorpus(blocks).total(request.function, *to_device(request.arguments, blocks[0].device))
    )
