"""Vectors by term: read them, learn them, and fill in the missing ones."""

from sktopic.embeddings.filling import fill_in
from sktopic.embeddings.lookup import lookup_vectors
from sktopic.embeddings.word2vec import train_word2vec

__all__ = ["fill_in", "lookup_vectors", "train_word2vec"]
