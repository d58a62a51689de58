"""Kernels written once, for CUDA, HIP and OpenCL.

Any operand may be a Polykern array, a GPU tensor that speaks DLPack, or a NumPy array.
"""

from . import _core, _hooks, _libraries
from ._array import Array, array, empty, from_dlpack, zeros
from ._core import map, matmul, matvec, reduce, scatter_add
from ._einsum import EinsumPath, einsum, einsum_grad, einsum_path, matvec_grad
from ._errors import (
    ArgumentError,
    ArgumentTypeError,
    BackendError,
    BoundsError,
    CaptureError,
    DeviceLostError,
    Error,
    ExportError,
    FileError,
    ForkedError,
    LimitError,
    OutOfMemoryError,
    SourceError,
    UnavailableError,
    UnsupportedError,
)
from ._lines import argsort, scan, sort, sort_by_key
from ._program import Program
from ._queue import Device, Memory, Queue, Recording, current_queue, devices
from ._random import random
from ._selection import IndexSet, select
from ._sparse import Sparse

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Array",
    "BackendError",
    "BoundsError",
    "CaptureError",
    "Device",
    "DeviceLostError",
    "EinsumPath",
    "Error",
    "ExportError",
    "FileError",
    "ForkedError",
    "IndexSet",
    "LimitError",
    "Memory",
    "OutOfMemoryError",
    "Program",
    "Queue",
    "Recording",
    "SourceError",
    "Sparse",
    "UnavailableError",
    "UnsupportedError",
    "argsort",
    "array",
    "current_queue",
    "devices",
    "einsum",
    "einsum_grad",
    "einsum_path",
    "empty",
    "from_dlpack",
    "map",
    "matmul",
    "matvec",
    "matvec_grad",
    "random",
    "reduce",
    "scan",
    "scatter_add",
    "select",
    "sort",
    "sort_by_key",
    "zeros",
]

__version__: str = _core.version

# Tracebacks and pickles then name the public place, which does not move.
for _name in __all__:
    globals()[_name].__module__ = __name__

_core.configure(_hooks)
_libraries.add_wheel_folders()
