"""Index sets, and finding the places where a condition holds."""

from __future__ import annotations

import array
from typing import TYPE_CHECKING, Any

from . import _core
from ._array import Array, is_on_device, shared
from ._errors import ArgumentTypeError, BoundsError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self

    from ._program import Program


class IndexSet(_core.IndexSet):
    """A list of indices that stays on the device, and that each operation reads when it runs.

    `count` is a 0-d integer array that says how many of the first entries are in use; operations skip the others. An
    index that is negative or too large is skipped too, and the next wait raises BoundsError. `distinct` promises that
    no index repeats.
    """

    __slots__ = ("_count", "_indices", "_shape")
    _indices: Array
    _count: Array | None
    _shape: tuple[int, ...]  # of the condition whose places it holds, if that is known

    def __new__(cls, indices: Any, count: Any = None, *, distinct: bool = False) -> Self:
        indices, count = _borrow("indices", indices), None if count is None else _borrow("count", count)
        made = super().__new__(cls, indices, count, distinct)
        made._indices, made._count, made._shape = indices, count, ()
        return made

    @property
    def indices(self) -> Array:
        """The whole list, of which only the first `count` entries mean anything."""
        return self._indices

    @property
    def count(self) -> Array | None:
        """The 0-d array that says how many entries are in use, or None if all are."""
        return self._count

    def numpy(self) -> NDArray[Any]:
        """A copy on the host of the entries that are in use. It waits."""
        room = self._indices.shape[0]
        count = room if self._count is None else int(self._count)
        if not 0 <= count <= room:
            raise BoundsError(f"the set's count is {count}, but it has room for {room} indices")
        return (self._indices if count == room else self._indices[:count]).numpy()


def _borrow(name: str, given: Any) -> Array:
    if not is_on_device(given):
        raise ArgumentTypeError(f"{name} must be an array on a device; a list on the host is a subscript by itself")
    return shared(name, given)


def select(
    condition: str,
    operands: dict[str, Any] | None = None,
    /,
    *,
    out: IndexSet | None = None,
    program: Program | None = None,
    **more_operands: Any,
) -> IndexSet:
    """The places where a condition holds, as numpy.flatnonzero counts them. They stay on the device, and nothing waits.

        x[pk.select("x < limit", x=x, limit=0)] = 0

    Operands are given as for map. As a subscript, the set takes as many axes as they have. A new set has room for every
    place. `out` is a set with a count, which is refilled, so that the views made with it follow.
    """
    if not isinstance(out, IndexSet | None):
        raise ArgumentTypeError(f"out is of {type(out)}, but must be an IndexSet")
    indices, count = (None, None) if out is None else (out.indices, out.count)
    made, shape = _core.select(condition, operands, program, indices, count, **more_operands)
    places = IndexSet(*made, distinct=True) if out is None else out
    places._shape = tuple(array.array("q", shape))
    return places
