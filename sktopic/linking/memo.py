"""Remembering texts' links, so that a search does not link the same corpus in every fold."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock

from sktopic.text import Mention

# A text counts as two mentions. A mention takes about 150 bytes.
MAX_MENTIONS = 1_000_000


class Memo:
    """The most recently stored results, up to a limit on their mentions."""

    def __init__(self) -> None:
        self._results: OrderedDict[Hashable, tuple[Mention, ...]] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, key: Hashable) -> tuple[Mention, ...] | None:
        return self._results.get(key)

    def put(self, key: Hashable, mentions: tuple[Mention, ...]) -> None:
        with self._lock:
            if key not in self._results and len(mentions) + 2 <= MAX_MENTIONS:
                self._results[key] = mentions
                self._size += len(mentions) + 2
            while self._size > MAX_MENTIONS:
                self._size -= len(self._results.popitem(last=False)[1]) + 2

    def clear(self) -> None:
        with self._lock:
            self._results.clear()
            self._size = 0
