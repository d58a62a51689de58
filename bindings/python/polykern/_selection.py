"""Finding the places where a condition holds."""

from __future__ import annotations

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

    Operands are given as for map. A new set has room for every place. `out` is a set with a count, which is refilled,
    so that the views made with it follow.
    """
    if out is None:
        return IndexSet(*_core.select(condition, operands, program, None, None, **more_operands), distinct=True)
    if not isinstance(out, IndexSet):
        raise ArgumentTypeError(f"out is of {type(out)}, but must be an IndexSet")
    _core.select(condition, operands, program, out.indices, out.count, **more_operands)
    return out
