"""Documents, tokens, terms and times: everything between raw input and a matrix of counts."""

from sktopic.text.columns import AmbiguousTime, find_columns
from sktopic.text.document import ENTITY_PREFIX, Document, Mention, highlight
from sktopic.text.inputs import as_documents
from sktopic.text.stop_words import get_stop_words
from sktopic.text.term_matrix import TermMatrix
from sktopic.text.timeline import Timeline
from sktopic.text.times import parse_times
from sktopic.text.token_order import TokenOrder
from sktopic.text.tokenizer import tokenize
from sktopic.text.vectorizer import EntityAwareVectorizer

__all__ = [
    "ENTITY_PREFIX",
    "AmbiguousTime",
    "Document",
    "EntityAwareVectorizer",
    "Mention",
    "TermMatrix",
    "Timeline",
    "TokenOrder",
    "as_documents",
    "find_columns",
    "get_stop_words",
    "highlight",
    "parse_times",
    "tokenize",
]
