"""The workloads in the spelling that PyTorch, CuPy and JAX share. `xp` is the library's module.

An operand travels as its memory, and a list of positions for each axis that is gathered.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from peers.workload import Operand, Workload

Array = Any
Arrays = Sequence[Array]
Lists = Sequence[Arrays]  # for each input
Gather = Callable[[Array, tuple[int, ...], Arrays], Array]
Spelling = Callable[[Any, Workload, Arrays], Array]
Call = Callable[[], Array]


def gather_in_turn(block: Array, axes: tuple[int, ...], lists: Arrays) -> Array:
    for axis, positions in zip(axes, lists, strict=True):
        block = block[(slice(None),) * axis + (positions,)]
    return block


def gather_at_once(block: Array, axes: tuple[int, ...], lists: Arrays) -> Array:
    if len(axes) != 2 or axes[1] != axes[0] + 1:
        return gather_in_turn(block, axes, lists)
    return block[(slice(None),) * axes[0] + (lists[0][:, None], lists[1])]


def gathers(w: Workload) -> list[Gather]:
    return [gather_at_once, gather_in_turn] if len(w.inputs[0].listed) > 1 else [gather_at_once]


def view(xp: Any, o: Operand, memory: Array, lists: Arrays = (), gather: Gather = gather_at_once) -> Array:
    """The operand, along the workload's axes. It is a copy only where the library has no such view."""
    block = memory.reshape(-1)[o.offset :].reshape(o.stored) if o.offset else memory
    for axis, pick in enumerate(o.picks):
        if axis not in o.listed and o.sizes[axis] != o.stored[axis]:
            step = o.stored[axis] // o.sizes[axis] if pick == "stepped" else 1
            block = block[(slice(None),) * axis + (slice(0, o.sizes[axis] * step, step),)]
        if pick == "reversed":
            block = xp.flip(block, (axis,))
    if o.listed:
        block = gather(block, o.listed, lists)
    return xp.moveaxis(block, tuple(range(len(o.order))), o.order)


def views(xp: Any, w: Workload, memories: Arrays, lists: Lists, gather: Gather) -> list[Array]:
    return [view(xp, o, memories[i], lists[i], gather) for i, o in enumerate(w.inputs)]


def fused(xp: Any, w: Workload, spelling: Spelling, gather: Gather, memories: Arrays, lists: Lists) -> Array:
    """The whole workload, for a compiler."""
    return spelling(xp, w, views(xp, w, memories, lists, gather))


def eager(xp: Any, w: Workload, spelling: Spelling, gather: Gather, memories: Arrays, lists: Lists) -> Call:
    """Views that cost no copy are made here, outside the timing."""
    if any(o.listed or "reversed" in o.picks for o in w.inputs):
        return partial(fused, xp, w, spelling, gather, memories, lists)
    return partial(spelling, xp, w, views(xp, w, memories, lists, gather))


def contract(xp: Any, w: Workload, inputs: Arrays) -> Array:
    """einsum of the operands as they are stored. It may give a permuted view, which flattening makes row-major."""
    terms = [[a for a, pick in zip(o.order, o.picks, strict=True) if pick != "absent"] for o in (*w.inputs, w.output)]
    x, y, z = ("".join(chr(ord("a") + axis) for axis in term) for term in terms)
    stored = [
        xp.moveaxis(array, o.order, tuple(range(len(o.order)))).reshape([w.sizes[axis] for axis in term])
        for array, o, term in zip(inputs, w.inputs, terms, strict=False)
    ]
    return xp.einsum(f"{x},{y}->{z}", *stored).reshape(-1)


def elementwise(xp: Any, w: Workload, inputs: Arrays) -> Array:
    """The plain spelling, which compilers fuse."""
    x, y = inputs[0], inputs[min(1, len(inputs) - 1)]
    if w.operation == "copy":
        return x
    if w.operation == "add":
        return x + y
    if w.operation == "axpy":
        return 0.5 * x + y
    if w.operation == "scale_add":
        return x * y + inputs[2]
    if w.operation == "sum":
        return xp.sum(x, w.reduced)
    if w.operation == "maximum":
        return xp.amax(x, w.reduced)
    if w.operation == "argmax":
        return xp.argmax(x, w.reduced[0]) if len(w.reduced) < x.ndim else xp.argmax(x)
    if w.operation == "distance":
        difference = x - y
        return xp.sum(difference * difference, w.reduced)
    if w.operation == "matvec":
        return xp.sum(x * y, w.reduced)
    if w.operation == "contract":
        return contract(xp, w, inputs)
    if w.operation == "symmetric":
        return xp.sum(xp.tril(x) * y, 1) + xp.sum(xp.tril(x, -1) * y.T, 0)
    raise NotImplementedError(w.operation)


def product(xp: Any, w: Workload, inputs: Arrays) -> Array:
    """A product by the library's own operator, which usually ends in BLAS. None of them has a symmetric one."""
    matrix, vector = inputs
    if matrix.ndim == 3:
        return matrix @ xp.swapaxes(vector, 1, 2)
    if w.operation == "symmetric":
        lower = xp.tril(matrix)
        return lower @ vector[0] + vector[0] @ lower - xp.diagonal(matrix) * vector[0]
    return matrix @ vector[0]
