"""Finding the places where a condition holds."""

from __future__ import annotations

import array
from typing import TYPE_CHECKING, Any

from . import _core
from ._array import IndexSet
from ._errors import ArgumentTypeError

if TYPE_CHECKING:
    from ._program import Program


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
