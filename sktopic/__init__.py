"""Entity-aware topic models for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that linking does not wait for torch, nor `sktopic --help` for anything.
_HOMES = {
    "Document": "text",
    "Mention": "text",
    "as_documents": "text",
    "TermMatrix": "text",
    "EntityAwareVectorizer": "text",
    "EntityLinker": "linking",
    "KnowledgeBase": "linking",
    "fetch_knowledge_base": "linking",
    "ETM": "models",
    "DynamicETM": "models",
    "ELDA": "models",
    "fit_batches": "models",
    "save": "storage",
    "load": "storage",
    "write_report": "inspection",
}
_MODULES = ("datasets", "metrics", "plot", "tables")

__all__ = [*_HOMES, *_MODULES]

if TYPE_CHECKING:
    from sktopic.inspection import write_report as write_report
    from sktopic.linking import EntityLinker as EntityLinker
    from sktopic.linking import KnowledgeBase as KnowledgeBase
    from sktopic.linking import fetch_knowledge_base as fetch_knowledge_base
    from sktopic.models import ELDA as ELDA
    from sktopic.models import ETM as ETM
    from sktopic.models import DynamicETM as DynamicETM
    from sktopic.models import fit_batches as fit_batches
    from sktopic.storage import load as load
    from sktopic.storage import save as save
    from sktopic.text import Document as Document
    from sktopic.text import EntityAwareVectorizer as EntityAwareVectorizer
    from sktopic.text import Mention as Mention
    from sktopic.text import TermMatrix as TermMatrix
    from sktopic.text import as_documents as as_documents


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"sktopic.{name}")
    if name in _HOMES:
        return getattr(import_module(f"sktopic.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'sktopic' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
