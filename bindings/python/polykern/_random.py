"""Random numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, overload

from . import _core
from ._array import Array, Shape, read_integers
from ._errors import ArgumentError, ArgumentTypeError
from ._types import read_dtype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Distribution = Literal["bits", "integers", "uniform", "normal"]

_Out = TypeVar("_Out")


class _Facts(NamedTuple):
    number: int  # a pk_distribution
    usual_dtype: str
    parameters: tuple[str, ...]


_DISTRIBUTIONS = {
    "bits": _Facts(1, "uint64", ()),
    "integers": _Facts(2, "int64", ("low", "high")),
    "uniform": _Facts(3, "float64", ("low", "high")),
    "normal": _Facts(4, "float64", ("mean", "deviation")),
}


def _look_up(distribution: str, **parameters: object) -> _Facts:
    if not isinstance(distribution, str) or distribution not in _DISTRIBUTIONS:
        raise ArgumentError(f"the distribution is {distribution!r}, but must be one of {', '.join(_DISTRIBUTIONS)}")
    facts = _DISTRIBUTIONS[distribution]
    for name, value in parameters.items():
        if value is not None and name not in facts.parameters:
            raise ArgumentError(f"the distribution {distribution!r} takes no {name}")
    if distribution == "integers" and parameters["high"] is None:
        raise ArgumentError("the distribution 'integers' needs high, which is one more than the largest")
    return facts


@overload
def random(
    distribution: Distribution,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    *,
    seed: Any,
    stream: Any = 0,
    offset: Any = 0,
    low: float | None = None,
    high: float | None = None,
    mean: float | None = None,
    deviation: float | None = None,
    out: None = None,
) -> Array: ...
@overload
def random(
    distribution: Distribution,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    *,
    seed: Any,
    stream: Any = 0,
    offset: Any = 0,
    low: float | None = None,
    high: float | None = None,
    mean: float | None = None,
    deviation: float | None = None,
    out: _Out,
) -> _Out: ...
def random(
    distribution: Distribution,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    *,
    seed: Any,
    stream: Any = 0,
    offset: Any = 0,
    low: float | None = None,
    high: float | None = None,
    mean: float | None = None,
    deviation: float | None = None,
    out: Any = None,
) -> Any:
    """Random numbers from Philox4x32-10, in `out` or in a new array.

    There is no state: element i, in row-major order, depends only on `seed`, `stream` and `offset` + i. So the same
    call gives the same numbers again, and each new draw needs another stream. Those three are integers from 0 to
    2**64 - 1, or 0-d arrays.

        bits      every value of an integer type alike; uint64 by default
        integers  from `low` (0) up to but not including `high`; int64
        uniform   from `low` (0) up to but not including `high` (1); float64
        normal    with a `mean` (0) and a standard `deviation` (1); float64
    """
    facts = _look_up(distribution, low=low, high=high, mean=mean, deviation=deviation)
    if seed is None:
        raise ArgumentTypeError("seed is None, but must be given; secrets.randbits(64) makes a fresh one")
    if out is None:
        shape, dtype = () if shape is None else shape, facts.usual_dtype if dtype is None else dtype
    if isinstance(high, int) and high == 2**64:  # the end of uint64, which only a float can carry
        high = float(high)
    sizes = None if shape is None else read_integers("the shape", (shape,))
    code = 0 if dtype is None else read_dtype(dtype)[0]
    made = _core.random(facts.number, sizes, code, out, seed, stream, offset, low, high, mean, deviation)
    return made if out is None else out
