"""Documents, tokens, terms and times: everything between raw input and a matrix of counts."""

from sktopic.text.document import ENTITY_PREFIX, Document, Mention, highlight
from sktopic.text.inputs import as_documents
from sktopic.text.term_matrix import TermMatrix, TokenOrder

__all__ = [
    "ENTITY_PREFIX",
    "Document",
    "Mention",
    "TermMatrix",
    "TokenOrder",
    "as_documents",
    "highlight",
]
