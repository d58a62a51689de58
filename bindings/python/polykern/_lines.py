"""Scans and sorts, which work along one axis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _core
from ._errors import ArgumentTypeError

if TYPE_CHECKING:
    from ._array import Array
    from ._program import Program

ScanOp = Literal["sum", "prod", "min", "max", "any", "all", "custom"]

_Out = TypeVar("_Out")


@overload
def scan(
    op: ScanOp,
    x: Any,
    axis: int = -1,
    init: Any = None,
    exclusive: bool = False,
    *,
    out: None = None,
    combine: str | None = None,
    program: Program | None = None,
) -> Array: ...
@overload
def scan(
    op: ScanOp,
    x: Any,
    axis: int = -1,
    init: Any = None,
    exclusive: bool = False,
    *,
    out: _Out,
    combine: str | None = None,
    program: Program | None = None,
) -> _Out: ...
def scan(
    op: ScanOp,
    x: Any,
    axis: int = -1,
    init: Any = None,
    exclusive: bool = False,
    *,
    out: Any = None,
    combine: str | None = None,
    program: Program | None = None,
) -> Any:
    """Running totals along an axis, in `out`, which may be x, or in a new array.

    `op` is sum, prod, min, max, any, all, or custom with an associative expression as `combine`, in which a is earlier
    than b. `init` counts once in each result, ahead of the elements. An exclusive scan leaves each element out of its
    own result, and with min, max or custom it needs `init`.
    """
    made = _core.scan(op, x, axis, init, exclusive, out, combine, program)
    return made if out is None else out


@overload
def sort(keys: Any, axis: int = -1, *, descending: bool = False, out: None = None) -> Array: ...
@overload
def sort(keys: Any, axis: int = -1, *, descending: bool = False, out: _Out) -> _Out: ...
def sort(keys: Any, axis: int = -1, *, descending: bool = False, out: Any = None) -> Any:
    """The keys in order along an axis, in `out`, which may be `keys`, or in a new array.

    Equal keys keep their order and NaN comes last, in either direction.
    """
    made = _core.sort(keys, axis, descending, out, False)
    return made if out is None else out


@overload
def argsort(keys: Any, axis: int = -1, *, descending: bool = False, out: None = None) -> Array: ...
@overload
def argsort(keys: Any, axis: int = -1, *, descending: bool = False, out: _Out) -> _Out: ...
def argsort(keys: Any, axis: int = -1, *, descending: bool = False, out: Any = None) -> Any:
    """The positions along an axis from which `sort` takes the keys: as int64, or in an `out` of any integer type."""
    made = _core.sort(keys, axis, descending, out, True)
    return made if out is None else out


@overload
def sort_by_key(
    keys: Any, values: Any, axis: int = -1, *, descending: bool = False, out: None = None
) -> tuple[Array, Array]: ...
@overload
def sort_by_key(
    keys: Any, values: Any, axis: int = -1, *, descending: bool = False, out: tuple[Any, Any]
) -> tuple[Any, Any]: ...
def sort_by_key(
    keys: Any, values: Any, axis: int = -1, *, descending: bool = False, out: tuple[Any, Any] | None = None
) -> tuple[Any, Any]:
    """The keys as `sort` gives them, and values of the same shape, each of which goes where its key does.

    `out` is a pair of arrays, which may be the inputs. A None in it stands for a new array.
    """
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise ArgumentTypeError("out must be a pair: an array or None for the keys, and one for the values")
    out_keys, out_values = out or (None, None)
    made = _core.sort_by_key(keys, values, axis, descending, out_keys, out_values)
    return made[0] if out_keys is None else out_keys, made[1] if out_values is None else out_values
