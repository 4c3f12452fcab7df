"""Turn an estimator into JSON and arrays, and back, without running anything that the file chooses.

A node is a JSON scalar, a list of nodes, or an object with one key: ``array``, ``shared``, ``object``,
``function``, ``knowledge_base``, or a name in ``values.KINDS``.
"""

import dataclasses
import inspect
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from sktopic.linking import EntityLinker, KnowledgeBase
from sktopic.storage import allowed, knowledge_bases
from sktopic.storage.archive import Arrays, UnreadableModelError
from sktopic.storage.values import KINDS

_JSON_TYPES = {type(None), bool, int, str}
_SEARCHES = (GridSearchCV, RandomizedSearchCV)
# Attributes of scikit-learn's classes that hold only where they were made. Scorers are made again on loading.
_LEFT_OUT = {"_sklearn_version", "_stop_words_id", "memory", "scorer_"}


class Encoder:
    """Collects the arrays and shared nodes of the values that it encodes, for a file at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.arrays: Arrays = {}
        self.shared: list[Any] = []
        # The value is kept too, or its id could pass to another.
        self._seen: dict[int, tuple[Any, dict[str, int] | None]] = {}

    def encode(self, value: Any, where: str) -> Any:
        """Return the node for a value. `where` names it in a refusal."""
        if type(value) in _JSON_TYPES or (type(value) is float and math.isfinite(value)):
            return value
        if type(value) is list:
            if set(map(type, value)) <= _JSON_TYPES:
                return value
            return [self.encode(item, where) for item in value]
        if type(value).__hash__ not in (None, object.__hash__):
            return self._tagged(value, where)
        # A mutable value is stored once however many estimators hold it, as with a search's embeddings.
        if id(value) not in self._seen:
            self._seen[id(value)] = value, None
            self.shared.append(self._tagged(value, where))
            self._seen[id(value)] = value, {"shared": len(self.shared) - 1}
        if (node := self._seen[id(value)][1]) is None:
            raise TypeError(f"Cannot save {where}: it contains itself.")
        return node

    def _tagged(self, value: Any, where: str) -> dict[str, Any]:
        if type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufcmMUS":
            name = f"arrays/{len(self.arrays)}.npy"
            self.arrays[name] = value
            return {"array": name}
        if isinstance(value, KnowledgeBase):
            return {"knowledge_base": knowledge_bases.describe(value, self.path)}
        for tag, kind in KINDS.items():
            if kind.matches(value):
                return {tag: self.encode(kind.split(value), where)}
        if class_name := allowed.name_of(type(value)):
            return {"object": [class_name, self._attributes(value)]}
        if inspect.isroutine(value) and (function_name := allowed.name_of(value)):
            return {"function": function_name}
        raise TypeError(_refusal(value, where))

    def _attributes(self, value: Any) -> dict[str, Any]:
        state, nodes = _state_of(value), {}
        if isinstance(value, EntityLinker) and "fingerprint_" in state:
            record = knowledge_bases.describe(state.pop("knowledge_base"), self.path, state["fingerprint_"])
            nodes["knowledge_base"] = {"knowledge_base": record}
        owner = type(value).__name__
        return nodes | {name: self.encode(state[name], f"{owner}.{name}") for name in sorted(state)}


class Decoder:
    """Rebuilds the values of the file at `path`."""

    def __init__(self, path: Path, arrays: Arrays, shared: list[Any], knowledge_base: Any) -> None:
        self.path, self.arrays, self.knowledge_base = path, arrays, knowledge_base
        self.shared: list[Any] = []
        # One at a time: a node may refer to those before it, and so never to itself.
        for node in shared:
            self.shared.append(self.decode(node))

    def decode(self, node: Any) -> Any:
        """Return the value of a node."""
        if isinstance(node, list):
            return [self.decode(item) if isinstance(item, list | dict) else item for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, content)] = node.items()
        match tag:
            case "array":
                return self.arrays[content]
            case "shared":
                return self.shared[content]
            case "knowledge_base":
                return knowledge_bases.reopen(content, self.path, self.knowledge_base)
            case "function":
                return self._find(content, is_class=False)
            case "object":
                return self._object(self._find(content[0], is_class=True), content[1])
        return KINDS[tag].join(*self.decode(content))

    def _find(self, name: str, is_class: bool) -> Any:
        definition = allowed.find(name)
        if definition is None or inspect.isclass(definition) != is_class:
            raise UnreadableModelError(
                f"{self.path} names {name!r}, which this sktopic does not load. "
                "If a later sktopic wrote the file, upgrade."
            )
        return definition

    def _object(self, cls: type, nodes: dict[str, Any]) -> Any:
        # A parameter that is newer than the file takes its default.
        parameters = inspect.signature(cls).parameters.values()
        state = {p.name: p.default for p in parameters if p.default is not p.empty}
        state |= {name: self.decode(node) for name, node in nodes.items()}
        value: Any = object.__new__(cls)
        for name, item in state.items():
            if name.startswith("__") or inspect.isroutine(getattr(cls, name, None)):
                raise ValueError(f"{name!r} is no attribute of {cls.__name__}")
            object.__setattr__(value, name, item)

        if isinstance(value, Pipeline):
            # A cache is a folder of pickles, so a file must not be able to point a pipeline at one.
            value.memory = None
        elif isinstance(value, _SEARCHES) and "cv_results_" in state:
            value.scorer_ = _scorers(value)
        elif isinstance(value, EntityLinker) and "fingerprint_" in state:
            # It differs from the stored one only if the caller has chosen another knowledge base.
            value.fingerprint_ = KnowledgeBase.load(value.knowledge_base).fingerprint
        return value


def _state_of(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {
        name: item
        for name, item in value.__getstate__().items()
        if name not in _LEFT_OUT and not isinstance(getattr(type(value), name, None), cached_property)
    }


def _scorers(search: Any) -> Any:
    scoring = search.scoring
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: check_scoring(search.estimator, scorer) for name, scorer in scoring.items()}
    return check_scoring(search.estimator, scoring)


def _refusal(value: Any, where: str) -> str:
    if inspect.isroutine(value) or inspect.isclass(value):
        what = "a lambda" if value.__name__ == "<lambda>" else f"the callable {value.__qualname__}"
        remedy = "A saved model holds no code: set it to None before saving, and set it again after loading."
    else:
        what = f"a {type(value).__module__}.{type(value).__qualname__}"
        remedy = (
            "Replace it or leave it out: save a search's best_estimator_, or a slice such as pipeline[:-1]."
        )
    return f"Cannot save {where}: it holds {what}. {remedy}"
