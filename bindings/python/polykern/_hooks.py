"""What the extension calls back for: all that is rare, or that depends on another library's Python interface."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _array, _errors, _queue, _sparse, _types
from ._errors import ArgumentError, ArgumentTypeError
from ._types import check_unmasked, is_masked_class, read_dtype

Array = _array.Array
Queue = _queue.Queue
BY_STATUS = _errors.BY_STATUS
entered = _queue.ENTERED.get
read_sparse = _sparse.read_sparse
layout_of = _types.layout_of

# As in extension/producer.h and extension/operand.c.
TORCH, CUPY, NUMPY, DLPACK, SPARSE, OTHER, IMMUTABLE = range(7)
_DLPACK_CUDA, _DLPACK_ROCM = 2, 10


def kind_of(cls: type) -> int:
    """Asked once for each class of operand. A library that is not imported has no instances."""
    if issubclass(cls, np.ndarray):
        return OTHER if is_masked_class(cls) else NUMPY
    if cls.__module__.partition(".")[0] in ("jax", "jaxlib") and hasattr(cls, "__dlpack__"):
        return IMMUTABLE  # though JAX does not export it as read-only
    for kind, module, name in ((TORCH, "torch", "Tensor"), (CUPY, "cupy", "ndarray")):
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return kind
    if issubclass(cls, _sparse.Sparse) or hasattr(cls, "tocsr"):
        return SPARSE
    return DLPACK if hasattr(cls, "__dlpack__") and hasattr(cls, "__dlpack_device__") else OTHER


def simplify(name: str, operand: object, is_for_kernel: int) -> object:
    """A Python number, a NumPy array, or a type's number with a value of it: for a kernel also a struct, or none."""
    if isinstance(operand, np.void):
        code, record = read_dtype(operand.dtype, name)
        if is_for_kernel and record is not None:
            return code, operand.tobytes()
    elif isinstance(operand, np.generic):
        return type_code(operand.dtype, name), operand.item()
    elif isinstance(operand, float | complex):
        return float(operand) if isinstance(operand, float) else complex(operand)
    elif isinstance(operand, np.ndarray):
        check_unmasked(name, operand)
        return np.asarray(operand)
    elif isinstance(operand, list | tuple):
        made = _array.to_numpy(operand)
        made.flags.writeable = False  # the list would not get what was written
        return made
    elif is_for_kernel and isinstance(operand, str | type | np.dtype):
        return type_code(operand, name), None
    raise ArgumentTypeError(
        f"{name} is of {type(operand)}, but must be a number, an array of Polykern or NumPy, "
        "or a tensor with __dlpack__"
    )


def type_code(dtype: object, name: str) -> int:
    return read_dtype(dtype, name)[0]


def tidy(array: NDArray[Any]) -> NDArray[Any]:
    """An aligned copy in this machine's byte order."""
    copy = np.array(array, array.dtype.newbyteorder("="), order="C")
    copy.flags.writeable = array.flags.writeable
    return copy


def _may_overlap_itself(array: NDArray[Any]) -> bool:
    span = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < span:
            return array.size > 0
        span += stride * (size - 1)
    return False


def check_apart(label: str, array: NDArray[Any], other: NDArray[Any] | None) -> None:
    """Writing a tidy copy back would undo what went to the same place through another element, or another output."""
    if _may_overlap_itself(array) if other is None else np.shares_memory(array, other):
        raise ArgumentError(
            f"{label} overlaps {'itself' if other is None else 'another output'}, "
            "so it must be aligned and in this machine's byte order"
        )


def connect(producer: int, module: Any) -> tuple[Callable[[int], object], int] | None:
    """A function from a device's number to the current stream, and DLPack's type of those devices.

    It is None, and asked for again, until the library is wholly imported and has started its GPU.
    """
    try:
        if producer == CUPY:
            return module.cuda.get_current_stream, _DLPACK_ROCM if module.cuda.runtime.is_hip else _DLPACK_CUDA
        if not module.cuda.is_initialized():
            return None
        # The public function costs more than a launch. Triton and torch.compile use this one.
        stream = getattr(module._C, "_cuda_getCurrentRawStream", lambda i: module.cuda.current_stream(i).cuda_stream)
        return stream, _DLPACK_ROCM if module.version.hip else _DLPACK_CUDA
    except AttributeError:
        return None


def note_write(tensor: Any) -> None:
    """Tells autograd that a tensor of PyTorch has changed, as an operation in place does."""
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def _export_from_torch(name: str, tensor: Any) -> object:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ArgumentError(f"{name} requires a gradient, which Polykern would not track; pass {name}.detach()")
    if tensor.is_neg():
        raise ArgumentError(f"{name} is a negated view, which DLPack cannot describe; pass {name}.resolve_neg()")
    # Unlike __dlpack__, this takes a tensor of any device, and a conjugated one as it is stored.
    return torch.utils.dlpack.to_dlpack(tensor)


def export_tensor(kind: int, name: str, tensor: Any, stream: int | None = -1) -> object:
    """A DLPack capsule. With a stream of -1, the producer orders nothing."""
    try:
        if kind == TORCH:
            return _export_from_torch(name, tensor)
        try:
            return tensor.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # it is older than DLPack 1.0
            return tensor.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"{name} cannot be shared through DLPack: {error}") from error
