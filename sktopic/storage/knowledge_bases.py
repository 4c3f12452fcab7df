"""Knowledge bases are stored by reference, and recognised again by their fingerprint."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from sktopic.linking import KnowledgeBase, is_knowledge_base
from sktopic.storage.archive import UnreadableModelError


def describe(given: Any, model_path: Path, fitted_with: str | None = None) -> dict[str, Any]:
    """Record where a knowledge base is. `fitted_with` is the fingerprint that a fitted linker needs."""
    base = KnowledgeBase.load(given)
    places = [base.reference]
    # The second place lets a model and its knowledge base move together. Across drives there is none.
    if os.path.isabs(base.reference):
        with suppress(ValueError):
            places.append("./" + Path(os.path.relpath(base.reference, model_path.parent)).as_posix())
    return {
        "places": places,
        "fingerprint": fitted_with or base.fingerprint,
        "needed": fitted_with is not None,
        "as_object": isinstance(given, KnowledgeBase),
    }


def reopen(
    record: dict[str, Any], model_path: Path, replacement: KnowledgeBase | None
) -> KnowledgeBase | str:
    """Find a recorded knowledge base, as the object or the reference that it was given as."""
    reference, needed = record["places"][0], record["needed"]
    if replacement is not None and needed:
        base = replacement
        if base.fingerprint != record["fingerprint"]:
            warnings.warn(
                f"The knowledge base {base.reference} is not the one that {model_path.name} was fitted with, "
                "so links, and with them results, may differ.",
                stacklevel=2,
            )
        return base if record["as_object"] else base.reference

    places = [model_path.parent / place if place.startswith("./") else place for place in record["places"]]
    problem = "is absent"
    for place in filter(is_knowledge_base, places if replacement is None else [replacement, *places]):
        try:
            base = KnowledgeBase.load(place)
        except ValueError as error:
            problem = f"cannot be opened ({error})"
            continue
        if base.fingerprint == record["fingerprint"]:
            return base if record["as_object"] else base.reference
        problem = "has changed since the model was fitted"
    if needed:
        raise UnreadableModelError(
            f"{model_path.name} needs the knowledge base {reference}, which {problem}. Say which one to use "
            "with load(path, knowledge_base=...), or fit the model again."
        )
    warnings.warn(
        f"The knowledge base {reference} {problem}. Only fitting {model_path.name} again would need it.",
        stacklevel=2,
    )
    return reference
