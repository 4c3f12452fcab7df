"""Check the estimators' parameters."""

import math
from numbers import Real
from typing import Any

import numpy as np


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def auto_or_number(value: Any, name: str, below: float = math.inf) -> float | None:
    """Return None for ``"auto"``, or the value if it is from 0 up to ``below``."""
    if is_auto(value):
        return None
    if isinstance(value, Real) and 0 <= float(value) < below:
        return float(value)
    limit = "" if math.isinf(below) else f" and less than {below}"
    raise ValueError(f"{name} must be 'auto' or a number of at least 0{limit}, not {value!r}.")


def check_choice(value: Any, name: str, *choices: Any) -> None:
    if not np.isscalar(value) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
