"""How each kind of value is taken apart into simpler ones, and put together again."""

import datetime
import re
import sys
from collections import UserList
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from sktopic.text.analysis import entity_term
from sktopic.text.term_matrix import object_array

_SCALAR_KINDS = "biufmM"
# A range takes a few bytes in a file, but any amount of memory once something lists it.
_MAX_RANGE = 100_000


class Kind(NamedTuple):
    """``join(*split(value))`` equals any value that `matches`."""

    matches: Callable[[Any], bool]
    split: Callable[[Any], list[Any]]
    join: Callable[..., Any]


def _exactly(*types: type) -> Callable[[Any], bool]:
    # A subclass may hold more than its base would restore.
    return lambda value: type(value) in types


def _collection(kind: type, order: Callable[[Any], list[Any]] = list) -> Kind:
    return Kind(_exactly(kind), order, lambda *items: kind(items))


def _sorted(items: Any) -> list[Any]:
    return sorted(items, key=repr)


def _iso(kind: Any) -> Kind:
    return Kind(_exactly(kind), lambda value: [value.isoformat()], kind.fromisoformat)


def _join_object_array(shape: list[int], items: list[Any]) -> np.ndarray:
    return object_array(items).reshape(shape)


def _is_plain_dtype(value: Any) -> bool:
    return isinstance(value, np.dtype) and value.kind in "biufmMUS"


def _is_scalar(value: Any) -> bool:
    return isinstance(value, np.generic) and value.dtype.kind in _SCALAR_KINDS and value.itemsize <= 8


def _split_scalar(value: np.generic) -> list[Any]:
    return [value.dtype.str, (value.view(np.int64) if value.dtype.kind in "mM" else value).item()]


def _join_scalar(name: str, value: Any) -> np.generic:
    dtype = np.dtype(name)
    if dtype.kind not in _SCALAR_KINDS:
        raise ValueError(f"{name!r} is no type of number")
    return np.int64(value).view(dtype) if dtype.kind in "mM" else dtype.type(value)


def _join_range(*bounds: int) -> range:
    if len(range(*bounds)) > _MAX_RANGE:
        raise ValueError("a range is too long")
    return range(*bounds)


_SPARSE = {
    kind.__name__: kind for kind in (sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, sparse.csc_array)
}


def _split_sparse(matrix: Any) -> list[Any]:
    return [type(matrix).__name__, matrix.shape, matrix.data, matrix.indices, matrix.indptr]


def _join_sparse(name: str, shape: tuple[int, int], *parts: np.ndarray) -> Any:
    matrix = _SPARSE[name](parts, shape=shape)
    # SciPy's compiled loops trust the indices.
    matrix.check_format(full_check=True)
    return matrix


_BIT_GENERATORS = {"MT19937": np.random.MT19937, "PCG64": np.random.PCG64}


def _join_bit_generator(state: dict[str, Any]) -> Any:
    generator = _BIT_GENERATORS[state["bit_generator"]]()
    # NumPy uses the position as an index without checking it.
    if not 0 <= state["state"].get("pos", 0) <= 624:
        raise ValueError("a random state's position is out of range")
    generator.state = state
    return generator


def _join_random_state(state: dict[str, Any]) -> np.random.RandomState:
    random_state = np.random.RandomState(_join_bit_generator(state))
    random_state.set_state(state)
    return random_state


def _is_gensim_vectors(value: Any) -> bool:
    # Whoever holds such an object has imported gensim already.
    models = sys.modules.get("gensim.models")
    return models is not None and type(value) in (models.KeyedVectors, models.Word2Vec)


def _split_vectors(source: Any) -> list[Any]:
    if _is_gensim_vectors(source):
        keyed = getattr(source, "wv", source)
        return [list(keyed.index_to_key), keyed.vectors]
    words, entities = list(source.dictionary.words()), list(source.dictionary.entities())
    keys = [word.text for word in words] + [entity_term(entity.title) for entity in entities]
    return [keys, np.asarray(source.syn0)[[item.index for item in words + entities]]]


def _join_vectors(keys: list[Any], vectors: np.ndarray) -> Any:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.shape[1], dtype=vectors.dtype)
    keyed.vectors, keyed.index_to_key, keyed.next_index = vectors, keys, len(keys)
    keyed.key_to_index = {key: row for row, key in enumerate(keys) if key is not None}
    return keyed


def _is_distribution(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.stats") and hasattr(value, "dist")


def _join_distribution(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    from scipy import stats

    family = getattr(stats, name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"{name!r} is no distribution")
    return family(*args, **keywords)


def _split_times(times: pd.DatetimeIndex) -> list[Any]:
    naive = times if times.tz is None else times.tz_convert(None)
    return [naive.to_numpy(), times.tz and str(times.tz), times.freqstr, times.name]


def _join_times(values: np.ndarray, zone: str | None, frequency: str | None, name: Any) -> pd.DatetimeIndex:
    times = pd.DatetimeIndex(values, name=name)
    return pd.DatetimeIndex(times.tz_localize("UTC").tz_convert(zone) if zone else times, freq=frequency)


def _split_frame(frame: pd.DataFrame) -> list[Any]:
    return [frame.index, frame.columns, [column.to_numpy() for _, column in frame.items()]]


def _join_frame(index: pd.Index, names: pd.Index, columns: list[np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), index).set_axis(names, axis="columns")


_NUMBER_TYPES = {int: "int", float: "float", bool: "bool"}

# The names are part of the file format.
KINDS = {
    "tuple": _collection(tuple),
    "set": _collection(set, _sorted),
    "frozenset": _collection(frozenset, _sorted),
    # In scikit-learn 1.6 a ColumnTransformer keeps its remaining columns in a private kind of list.
    "list": Kind(
        lambda value: isinstance(value, UserList) and type(value).__module__.startswith("sklearn."),
        lambda value: value.data,
        lambda *items: list(items),
    ),
    "dict": Kind(
        _exactly(dict),
        lambda value: [list(value), list(value.values())],
        lambda keys, values: dict(zip(keys, values, strict=True)),
    ),
    "scalar": Kind(_is_scalar, _split_scalar, _join_scalar),
    "numpy_text": Kind(_exactly(np.str_), lambda value: [str(value)], np.str_),
    "non_finite": Kind(_exactly(float), lambda value: [repr(value)], float),
    "bytes": Kind(_exactly(bytes), lambda value: [value.hex()], bytes.fromhex),
    "range": Kind(
        lambda value: type(value) is range and len(value) <= _MAX_RANGE,
        lambda value: [value.start, value.stop, value.step],
        _join_range,
    ),
    "slice": Kind(_exactly(slice), lambda value: [value.start, value.stop, value.step], slice),
    "path": Kind(lambda value: isinstance(value, PurePath), lambda value: [value.as_posix()], Path),
    "pattern": Kind(_exactly(re.Pattern), lambda value: [value.pattern, value.flags], re.compile),
    "partial": Kind(
        _exactly(partial),
        lambda value: [value.func, value.args, value.keywords],
        lambda function, args, keywords: partial(function, *args, **keywords),
    ),
    "date": _iso(datetime.date),
    "datetime": _iso(datetime.datetime),
    "timedelta": Kind(
        _exactly(datetime.timedelta),
        lambda value: [value.days, value.seconds, value.microseconds],
        datetime.timedelta,
    ),
    "dtype": Kind(_is_plain_dtype, lambda value: [value.str], np.dtype),
    "number_type": Kind(
        lambda value: isinstance(value, type) and (value in _NUMBER_TYPES or issubclass(value, np.number)),
        lambda value: [_NUMBER_TYPES.get(value) or np.dtype(value).str],
        lambda name: {v: k for k, v in _NUMBER_TYPES.items()}.get(name) or np.dtype(name).type,
    ),
    "object_array": Kind(
        lambda value: type(value) is np.ndarray and value.dtype == object,
        lambda value: [list(value.shape), value.ravel().tolist()],
        _join_object_array,
    ),
    "masked_array": Kind(
        _exactly(np.ma.MaskedArray),
        lambda value: [np.asarray(value.data), np.ma.getmaskarray(value)],
        lambda data, mask: np.ma.MaskedArray(data, mask),
    ),
    "sparse": Kind(_exactly(*_SPARSE.values()), _split_sparse, _join_sparse),
    "random_state": Kind(
        lambda value: (
            type(value) is np.random.RandomState
            and value.get_state(legacy=False)["bit_generator"] in _BIT_GENERATORS
        ),
        lambda value: [value.get_state(legacy=False)],
        _join_random_state,
    ),
    "generator": Kind(
        lambda value: (
            type(value) is np.random.Generator and type(value.bit_generator) in _BIT_GENERATORS.values()
        ),
        lambda value: [value.bit_generator.state],
        lambda state: np.random.Generator(_join_bit_generator(state)),
    ),
    "distribution": Kind(
        _is_distribution, lambda value: [value.dist.name, value.args, value.kwds], _join_distribution
    ),
    "timestamp": Kind(
        _exactly(pd.Timestamp),
        lambda value: [pd.DatetimeIndex([value])],
        lambda times: times[0],
    ),
    "pandas_timedelta": Kind(_exactly(pd.Timedelta), lambda value: [value.to_timedelta64()], pd.Timedelta),
    "period": Kind(
        _exactly(pd.Period),
        lambda value: [value.ordinal, value.freqstr],
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    "period_index": Kind(
        _exactly(pd.PeriodIndex),
        lambda value: [value.asi8, value.freqstr, value.name],
        lambda ordinals, frequency, name: pd.PeriodIndex.from_ordinals(ordinals, freq=frequency, name=name),
    ),
    "datetime_index": Kind(_exactly(pd.DatetimeIndex), _split_times, _join_times),
    "index": Kind(
        _exactly(pd.Index, pd.RangeIndex),
        lambda value: [value.to_numpy(), value.name],
        lambda values, name: pd.Index(values, name=name),
    ),
    "series": Kind(
        _exactly(pd.Series),
        lambda value: [value.to_numpy(), value.index, value.name],
        lambda values, index, name: pd.Series(values, index, name=name),
    ),
    "frame": Kind(_exactly(pd.DataFrame), _split_frame, _join_frame),
    "vectors": Kind(
        lambda value: _is_gensim_vectors(value) or hasattr(type(value), "get_entity_vector"),
        _split_vectors,
        _join_vectors,
    ),
}
