"""einsum as a function that PyTorch can differentiate. Only this module imports PyTorch."""

from __future__ import annotations

import copy
import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from . import _einsum
from ._errors import ArgumentError, ArgumentTypeError

__all__ = ["einsum"]


@dataclasses.dataclass(frozen=True)
class _Call:
    """Copies, since the caller's lists may change before the backward pass."""

    subscripts: _einsum.Subscripts
    path: _einsum.Path | None
    memory_limit: int | None


def _readable(tensors: tuple[Any, ...]) -> list[Any]:
    return [tensor.detach().resolve_neg() for tensor in tensors]


def _replaced(operands: tuple[Any, ...], place: int, tensor: Any) -> tuple[Any, ...]:
    return *operands[:place], tensor, *operands[place + 1 :]


def _total(terms: Iterable[Any]) -> Any:
    present = [term for term in terms if term is not None]
    return functools.reduce(operator.add, present) if present else None


class _Einsum(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """PyTorch allocates every result, so that its allocator and its streams know of them."""

    @staticmethod
    def forward(context: Any, call: _Call, *operands: Any) -> Any:
        context.call = call
        context.save_for_backward(*operands)
        readable = _readable(operands)
        dtype = functools.reduce(torch.promote_types, [operand.dtype for operand in operands])
        out = operands[0].new_empty(_einsum.einsum_shape(call.subscripts, *readable), dtype=dtype)
        return _einsum.einsum(call.subscripts, *readable, out=out, path=call.path, memory_limit=call.memory_limit)

    @staticmethod
    def backward(context: Any, cotangent: Any) -> tuple[Any, ...]:
        return None, *_gradients(context.call, context.needs_input_grad[1:], cotangent, *context.saved_tensors)


class _Gradients(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """The backward pass, as a function with a backward pass of its own."""

    @staticmethod
    def forward(context: Any, call: _Call, is_wanted: Sequence[bool], *tensors: Any) -> tuple[Any, ...]:
        context.call = call
        context.save_for_backward(*tensors)
        context.set_materialize_grads(False)
        cotangent, *operands = _readable(tensors)
        out = [x.new_empty(x.shape) if wanted else None for x, wanted in zip(operands, is_wanted, strict=True)]
        _einsum.einsum_grad(
            call.subscripts, operands, cotangent, out=out, path=call.path, memory_limit=call.memory_limit
        )
        return tuple(out)

    @staticmethod
    def backward(context: Any, *directions: Any) -> tuple[Any, ...]:
        """A gradient's product with a direction is the cotangent's with the result, if the direction replaces that
        operand. So both functions serve again, once for each direction."""
        tensors, needs = context.saved_tensors, context.needs_input_grad[2:]
        terms = [(None,) * len(tensors)]
        for place, direction in enumerate(directions):
            if direction is None:
                continue
            operands = _replaced(tensors[1:], place, direction)
            others = _gradients(context.call, _replaced(needs[1:], place, False), tensors[0], *operands)
            terms.append((_contraction(context.call, *operands) if needs[0] else None, *others))
        return None, None, *map(_total, zip(*terms, strict=True))


_contraction: Callable[..., torch.Tensor] = _Einsum.apply
_gradients: Callable[..., tuple[Any, ...]] = _Gradients.apply


def einsum(
    subscripts: _einsum.Subscripts,
    /,
    *operands: torch.Tensor,
    path: _einsum.Path | None = None,
    memory_limit: int | None = None,
) -> torch.Tensor:
    """polykern.einsum of tensors, as a tensor with a gradient. Only the operands are kept for the backward pass."""
    if not operands or not all(isinstance(operand, torch.Tensor) for operand in operands):
        raise ArgumentTypeError("the operands must be one tensor or more")
    if any(operand.device != operands[0].device for operand in operands):
        raise ArgumentError("the operands must be on one device")
    call = _Call(copy.deepcopy(subscripts), None if path is None else copy.deepcopy(list(path)), memory_limit)
    return _contraction(call, *operands)
