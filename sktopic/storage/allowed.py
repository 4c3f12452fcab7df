"""The only classes and functions that a saved model can name."""

import dataclasses
import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from sklearn.base import BaseEstimator

# Only classes whose state is plain attributes. Trees are left out: their compiled code trusts its arrays.
_FOREIGN = {
    "sklearn.pipeline": "Pipeline FeatureUnion",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.feature_extraction.text": "CountVectorizer HashingVectorizer TfidfTransformer TfidfVectorizer",
    "sklearn.model_selection": (
        "GridSearchCV RandomizedSearchCV GroupKFold GroupShuffleSplit KFold PredefinedSplit ShuffleSplit "
        "StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.preprocessing": "Binarizer FunctionTransformer LabelBinarizer Normalizer StandardScaler",
    "sklearn.linear_model": "LinearRegression LogisticRegression Ridge RidgeClassifier",
    "sklearn.svm": "LinearSVC",
    "sklearn.naive_bayes": "MultinomialNB",
    "sklearn.decomposition": "LatentDirichletAllocation NMF PCA TruncatedSVD",
}
_STRING_METHODS = {f"str.{name}": getattr(str, name) for name in ("casefold", "lower", "split", "strip")}
_LAYERS = ("_core", "text", "embeddings", "linking", "models", "metrics")


def name_of(definition: Any) -> str | None:
    """The name under which a class or function is stored, or None if it is not allowed.

    Ours are named by layer, not by module, so that moving code within a layer breaks no file.
    """
    module, name = getattr(definition, "__module__", None) or "", getattr(definition, "__qualname__", "")
    if module.startswith("sktopic."):
        candidates = [f"sktopic.{module.split('.')[1]}.{name}"]
    else:
        candidates = [name, *(f"{public}.{name}" for public in _FOREIGN if module.startswith(public))]
    return next((candidate for candidate in candidates if find(candidate) is definition), None)


@cache
def find(stored_name: str) -> Any:
    """The allowed class or function of that name, or None."""
    home, _, name = stored_name.rpartition(".")
    if name in _FOREIGN.get(home, "").split():
        return getattr(import_module(home), name)
    if home in [f"sktopic.{layer}" for layer in _LAYERS]:
        for module in _modules(import_module(home)):
            definition = getattr(module, name, None)
            if str(getattr(definition, "__module__", "")).startswith(home) and _is_storable(definition):
                return definition
    return _STRING_METHODS.get(stored_name)


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        # A module that needs an absent extra cannot hold what is looked for.
        with suppress(ImportError):
            yield import_module(module.name)


def _is_storable(definition: Any) -> bool:
    if inspect.isclass(definition):
        return issubclass(definition, BaseEstimator) or dataclasses.is_dataclass(definition)
    # No function that opens a file or a connection can be named.
    return inspect.isfunction(definition) and definition.__name__.endswith(("_scorer", "tokenize"))
