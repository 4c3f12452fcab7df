"""Saved models and corpus files."""

from sktopic.storage.corpus import CorpusFile
from sktopic.storage.saving import load, load_with_notes, save

__all__ = ["CorpusFile", "load", "load_with_notes", "save"]
