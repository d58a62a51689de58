"""Contractions in index notation, their orders, and their gradients."""

from __future__ import annotations

import array
import dataclasses
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from . import _core
from ._errors import ArgumentError, ArgumentTypeError

if TYPE_CHECKING:
    from ._array import Array

Subscripts = str | Sequence[Sequence[int]]
Path = Iterable[Sequence[int] | str]

_Out = TypeVar("_Out")
_NUMBERS = (int, float, complex, np.generic)


@dataclasses.dataclass(frozen=True)
class EinsumPath:
    """An order of contraction, with its multiply-adds and the peak bytes of its intermediates."""

    path: list[tuple[int, int]]
    operations: float
    memory: float
    gradient_operations: float
    gradient_memory: float


def _pack(name: str, numbers: Iterable[int]) -> bytes:
    try:
        return array.array("i", numbers).tobytes()
    except TypeError:
        raise ArgumentTypeError(f"{name} must be lists of integers") from None
    except OverflowError:
        raise ArgumentError(f"{name} must be integers of 32 bits") from None


def _pack_labels(terms: Sequence[Sequence[int]], count: int) -> bytes:
    if not isinstance(terms, list | tuple) or not all(hasattr(term, "__len__") for term in terms):
        raise ArgumentTypeError("the subscripts must be a string, or a list of labels for each operand and the result")
    if len(terms) != count + 1:
        raise ArgumentError(
            f"there are {len(terms)} lists of labels, but {count} operands and the result need one each"
        )
    return _pack("the labels", [*map(len, terms[:-1]), *(label for term in terms for label in term)])


def _pack_path(path: Path, count: int) -> bytes:
    """NumPy and opt_einsum also write steps of one operand, which only move it, and of several, which become pairs."""
    try:
        given = [step for step in path if not (isinstance(step, str) and step == "einsum_path")]
        steps = [[operator.index(place) for place in step] for step in given]  # type: ignore[arg-type]
    except TypeError:
        raise ArgumentTypeError("the path must be a list of steps, each a tuple of integers") from None
    theirs, ours, pairs = list(range(count)), list(range(count)), []
    for number, step in enumerate(steps):
        if not step or len(set(step)) < len(step) or not all(0 <= place < len(theirs) for place in step):
            raise ArgumentError(
                f"step {number} of the path is {tuple(step)}, but must name different places below {len(theirs)}"
            )
        made, *others = (theirs[place] for place in step)
        for other in others:
            pairs += [ours.index(made), ours.index(other)]
            ours.remove(made)
            ours.remove(other)
            ours.append(made)
        theirs = [tensor for place, tensor in enumerate(theirs) if place not in step] + [made]
    if len(theirs) > 1:
        raise ArgumentError(f"the path leaves {len(theirs)} tensors, but must leave one")
    return _pack("the path", pairs)


def _network(subscripts: Subscripts, operands: Iterable[Any], path: Path | None, limit: int | None) -> _core._Network:
    arrays = tuple([np.asarray(operand) if isinstance(operand, _NUMBERS) else operand for operand in operands])
    if limit is not None and (not isinstance(limit, int | np.integer) or not (0 < limit < 2**63 or limit == -1)):
        raise ArgumentError(f"memory_limit is {limit!r}, but must be a count of bytes above 0, or -1 for none")
    return (
        arrays,
        subscripts if isinstance(subscripts, str) else None,
        None if isinstance(subscripts, str) else _pack_labels(subscripts, len(arrays)),
        None if path is None else _pack_path(path, len(arrays)),
        limit or 0,
    )


@overload
def einsum(
    subscripts: Subscripts,
    /,
    *operands: Any,
    out: None = None,
    alpha: Any = 1,
    beta: Any = 0,
    path: Path | None = None,
    memory_limit: int | None = None,
) -> Array: ...
@overload
def einsum(
    subscripts: Subscripts,
    /,
    *operands: Any,
    out: _Out,
    alpha: Any = 1,
    beta: Any = 0,
    path: Path | None = None,
    memory_limit: int | None = None,
) -> _Out: ...
def einsum(
    subscripts: Subscripts,
    /,
    *operands: Any,
    out: Any = None,
    alpha: Any = 1,
    beta: Any = 0,
    path: Path | None = None,
    memory_limit: int | None = None,
) -> Any:
    """out = alpha * (the contraction) + beta * out, for any views. Returns `out` or a new array.

        pk.einsum("ij,jk->ik", A, B)
        pk.einsum([[0, 1], [1, 2], [0, 2]], A, B)

    The subscripts are NumPy's, or a list of integer labels for each operand and then for the result. The order is
    searched for, among those whose intermediates fit in `memory_limit` bytes, unless `path` gives it as NumPy does.
    """
    made = _core.einsum(_network(subscripts, operands, path, memory_limit), alpha, beta, out)
    return made if out is None else out


def einsum_shape(subscripts: Subscripts, /, *operands: Any) -> tuple[int, ...]:
    return tuple(array.array("q", _core.einsum_shape(_network(subscripts, operands, None, None))))


def einsum_path(
    subscripts: Subscripts, /, *operands: Any, path: Path | None = None, memory_limit: int | None = None
) -> EinsumPath:
    """What einsum would do. It runs nothing, and looks only at the operands' shapes and types."""
    packed, *figures = _core.einsum_query(_network(subscripts, operands, path, memory_limit))
    places = array.array("i", packed)
    return EinsumPath(list(zip(places[::2], places[1::2], strict=True)), *figures)


def _chosen(wrt: int | Iterable[int], count: int) -> set[int]:
    places = list(wrt) if isinstance(wrt, Iterable) else [wrt]
    if not all(isinstance(place, int | np.integer) and not isinstance(place, bool) for place in places):
        raise ArgumentTypeError(f"wrt is {wrt!r}, but must be the positions of operands")
    if not all(-count <= place < count for place in places):
        raise ArgumentError(f"wrt is {wrt!r}, but there are {count} operands")
    return {int(place) % count for place in places}


def _as_cotangent(given: Any) -> Any:
    """A Python number, such as the 1 that starts from a scalar, asks for no more precision than it needs."""
    if type(given) in (int, float, complex):
        wide = np.asarray(given, complex if type(given) is complex else float)
        with np.errstate(over="ignore"):
            narrow = wide.astype("F" if type(given) is complex else "f")
        return narrow if narrow == wide else wide
    return np.asarray(given) if isinstance(given, _NUMBERS) else given


def einsum_grad(
    subscripts: Subscripts,
    operands: Sequence[Any],
    cotangent: Any,
    wrt: int | Iterable[int] | None = None,
    *,
    out: Sequence[Any] | None = None,
    alpha: Any = 1,
    beta: Any = 0,
    path: Path | None = None,
    memory_limit: int | None = None,
) -> list[Any]:
    """From the gradient of a real loss with respect to the result, those with respect to the operands.

    The list has an entry for each operand, which is None if `wrt` leaves it out. `out` is such a list of arrays to
    write to. With beta=1 they are added to instead, and may then share and repeat elements.
    """
    if not isinstance(operands, list | tuple) or not isinstance(out, list | tuple | None):
        raise ArgumentTypeError("the operands must be a list or a tuple, and so must out")
    network, count, cotangent = (
        _network(subscripts, operands, path, memory_limit),
        len(operands),
        _as_cotangent(cotangent),
    )
    gradients = [None] * count if out is None else list(out)
    if len(gradients) != count:
        raise ArgumentError(f"out has {len(gradients)} entries, but there are {count} operands")
    given = {place for place, gradient in enumerate(gradients) if gradient is not None}
    wanted = _chosen(wrt, count) if wrt is not None else set(range(count)) if out is None else given
    if given - wanted:
        raise ArgumentError(f"out has an array for operand {min(given - wanted)}, which wrt leaves out")
    if wanted - given and not (beta is None or (isinstance(beta, _NUMBERS) and beta == 0)):
        raise ArgumentError(f"beta scales out, which has no array for operand {min(wanted - given)}")
    for place in wanted - given:
        gradients[place] = _core.create_gradient(network[0][place], cotangent)
    _core.einsum_grad(network, alpha, beta, cotangent, tuple(gradients))
    return gradients


def matvec_grad(
    A: Any,
    x: Any,
    cotangent: Any,
    wrt: int | Iterable[int] | None = None,
    *,
    out: Sequence[Any] | None = None,
    alpha: Any = 1,
    beta: Any = 0,
) -> list[Any]:
    """einsum_grad for matvec(A, x). Where A is M.oindex[rows, cols], this adds to dM, and repeats count each time:

    pk.matvec_grad(A, x, cotangent, out=[dM.oindex[rows, cols], None], beta=1)
    """
    if np.shape(A)[-1:] != np.shape(x)[-1:]:  # einsum would broadcast a size of 1
        raise ArgumentError(f"x has shape {tuple(np.shape(x))}, but A has {tuple(np.shape(A))}")
    return einsum_grad("...ij,...j->...i", [A, x], cotangent, wrt, out=out, alpha=alpha, beta=beta)
