"""Linking names to Wikipedia, and the knowledge bases behind that."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that linking does not wait for what only fetching and converting import.
_HOMES = {
    "CoreNLPLinker": "corenlp",
    "EntityLinker": "linker",
    "KnowledgeBase": "knowledge_base",
    "StanzaFinder": "ner",
    "fetch_knowledge_base": "fetch",
    "is_knowledge_base": "knowledge_base",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from sktopic.linking.corenlp import CoreNLPLinker as CoreNLPLinker
    from sktopic.linking.fetch import fetch_knowledge_base as fetch_knowledge_base
    from sktopic.linking.knowledge_base import KnowledgeBase as KnowledgeBase
    from sktopic.linking.knowledge_base import is_knowledge_base as is_knowledge_base
    from sktopic.linking.linker import EntityLinker as EntityLinker
    from sktopic.linking.ner import StanzaFinder as StanzaFinder


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
