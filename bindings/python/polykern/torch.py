"""einsum as a function that PyTorch can differentiate. Only this module imports PyTorch."""

from __future__ import annotations

import functools
from typing import Any

import torch

from . import _einsum
from ._errors import ArgumentError, ArgumentTypeError

__all__ = ["einsum"]


def _readable(tensors: tuple[Any, ...]) -> list[Any]:
    return [tensor.detach().resolve_neg() for tensor in tensors]


class _Einsum(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """PyTorch allocates every result, so that its allocator and its streams know of them."""

    @staticmethod
    def forward(context: Any, subscripts: _einsum.Subscripts, options: dict[str, Any], *operands: Any) -> Any:
        context.subscripts, context.options = subscripts, options
        context.save_for_backward(*operands)
        readable = _readable(operands)
        dtype = functools.reduce(torch.promote_types, [operand.dtype for operand in operands])
        out = operands[0].new_empty(_einsum.einsum_shape(subscripts, *readable), dtype=dtype)
        return _einsum.einsum(subscripts, *readable, out=out, **options)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc, untyped-decorator, unused-ignore]
    def backward(context: Any, cotangent: Any) -> tuple[Any, ...]:
        operands = _readable(context.saved_tensors)
        gradients = [
            operand.new_empty(operand.shape) if is_needed else None
            for operand, is_needed in zip(operands, context.needs_input_grad[2:], strict=True)
        ]
        _einsum.einsum_grad(context.subscripts, operands, *_readable((cotangent,)), out=gradients, **context.options)
        return None, None, *gradients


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
    options = {"path": None if path is None else list(path), "memory_limit": memory_limit}
    return _Einsum.apply(subscripts, options, *operands)  # type: ignore[no-untyped-call, no-any-return, unused-ignore]
