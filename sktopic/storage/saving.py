"""Save and load fitted pipelines, without pickle."""

import os
from pathlib import Path
from typing import Any

import sklearn

import sktopic
from sktopic.linking import KnowledgeBase
from sktopic.storage.archive import read_archive, reporting_damage, write_archive
from sktopic.storage.encoding import Decoder, Encoder


def save(obj: Any, path: str | os.PathLike[str], *, notes: dict[str, Any] | None = None) -> None:
    """Store a model, a pipeline or a search in one file that holds no code.

    An existing file is replaced only once the new one is whole. Knowledge bases and vector files are
    stored by reference.

    Parameters
    ----------
    obj : estimator
        Ours, with or without scikit-learn's vectorizers, searches and linear models around it.
    path : str or path
        By convention it ends in ``.sktopic``.
    notes : dict, optional
        Anything else to keep with the model, such as your names for its topics.
        :func:`~sktopic.storage.load_with_notes` gives it back.

    Raises
    ------
    TypeError
        If a part cannot be stored, such as a lambda. The message names it, and nothing is written.
    """
    if isinstance(obj, str | os.PathLike):
        raise TypeError("The model comes first and the path second: save(model, path).")
    file = Path(path).expanduser().resolve()
    encoder = Encoder(file)
    manifest = {
        "written_by": {"sktopic": sktopic.__version__, "scikit-learn": sklearn.__version__},
        "root": encoder.encode(obj, "this object"),
        "notes": encoder.encode(notes or {}, "the notes"),
        "shared": encoder.shared,
    }
    write_archive(file, manifest, encoder.arrays)


def load(path: str | os.PathLike[str], *, knowledge_base: Any = None) -> Any:
    """Open a file from :func:`save`. No code from the file is run, and no GPU is needed.

    Parameters
    ----------
    path : str or path
    knowledge_base : KnowledgeBase, name or path, optional
        What the linker should use, if its own has moved or changed. If it differs from the one that
        the model was fitted with, a warning says so.

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the file is damaged or from a later format, or a linker's knowledge base is absent or has changed.
    """
    return load_with_notes(path, knowledge_base=knowledge_base)[0]


def load_with_notes(
    path: str | os.PathLike[str], *, knowledge_base: Any = None
) -> tuple[Any, dict[str, Any]]:
    """Like :func:`~sktopic.load`, but return the estimator and the notes that were saved with it."""
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise FileNotFoundError(f"There is no saved model at {path}.")
    manifest, arrays = read_archive(file)
    replacement = None if knowledge_base is None else KnowledgeBase.load(knowledge_base)
    with reporting_damage(file):
        decoder = Decoder(file, arrays, manifest["shared"], replacement)
        return decoder.decode(manifest["root"]), dict(decoder.decode(manifest["notes"]))
