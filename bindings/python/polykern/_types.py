"""NumPy's dtypes, and the library's numbers for them."""

import functools
import importlib
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError, ArgumentTypeError, LimitError

# In the order of pk_dtype, which starts at 1: NumPy's name, and the kernel language's.
_NAMES = {
    "bool": "bool",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "int64": "i64",
    "uint8": "u8",
    "uint16": "u16",
    "uint32": "u32",
    "uint64": "u64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "c64",
    "complex128": "c128",
}
CODES = {name: code for code, name in enumerate(_NAMES, 1)}
NUMPY_NAMES = dict(enumerate(_NAMES, 1))
LANGUAGE_NAMES = dict(enumerate(_NAMES.values(), 1))
BOOL, F16, BF16, F32 = CODES["bool"], CODES["float16"], CODES["bfloat16"], CODES["float32"]

# NumPy itself has no bfloat16. Without ml_dtypes this stands for it, and no elements can be read as it.
OPAQUE_BF16: np.dtype[Any] = np.dtype([("bfloat16", "V2")])

_known: dict[np.dtype[Any], int] = {np.dtype(name): code for name, code in CODES.items() if code != BF16}


@functools.cache
def dtype_of(code: int) -> np.dtype[Any]:
    name: Any = NUMPY_NAMES[code]
    if code == BF16:
        try:
            name = importlib.import_module("ml_dtypes").bfloat16
        except ImportError:
            return OPAQUE_BF16
    dtype: np.dtype[Any] = np.dtype(name)
    return dtype


def read_dtype(given: Any, name: str = "dtype") -> tuple[int, np.dtype[Any] | None]:
    """The library's number for the type, and for a struct also its dtype."""
    if isinstance(given, str) and given in CODES:
        return CODES[given], None
    try:
        dtype = np.dtype(given)
    except TypeError:
        raise ArgumentTypeError(f"{name} is {given!r}, which NumPy does not know as a type") from None
    if code := _known.get(dtype) or CODES.get(dtype.name):
        return code, None
    if dtype == OPAQUE_BF16:
        return BF16, None
    if dtype.names is None or dtype.hasobject or dtype != dtype.newbyteorder("="):
        raise ArgumentTypeError(
            f"{name} has the type {dtype}, but the types are {', '.join(CODES)}, "
            "and structs in this machine's byte order"
        )
    if code := _core.struct_type(dtype.itemsize):
        return code, dtype
    raise LimitError(f"{name} is a struct of {dtype.itemsize} bytes, but must have 1 to 4096")


def _letters(dtype: np.dtype[Any]) -> str:
    """For each byte, the type of the real or integer that starts there."""
    if dtype.subdtype is not None:
        return _letters(dtype.subdtype[0]) * math.prod(dtype.subdtype[1])
    if dtype.kind == "c":
        return _letters(np.dtype(f"f{dtype.itemsize // 2}")) * 2
    if dtype.kind in "SV" and dtype.names is None and dtype.name not in CODES:
        return _letters(np.dtype(np.uint8)) * dtype.itemsize
    letters = ["."] * dtype.itemsize
    if code := BF16 if dtype == OPAQUE_BF16 else CODES.get(dtype.name):
        letters[0] = chr(ord("A") + code)
    elif dtype.fields is not None:
        for member, offset, *_ in dtype.fields.values():
            letters[offset : offset + member.itemsize] = _letters(member)
    return "".join(letters)


def _members(dtype: np.dtype[Any], prefix: str, start: int) -> Iterator[str]:
    for name, (member, offset, *_) in (dtype.base.fields or {}).items():
        if str(name).isidentifier():
            yield f";{prefix}{name}={start + offset}"
            yield from _members(member, f"{prefix}{name}.", start + offset)


@functools.lru_cache
def layout_of(dtype: np.dtype[Any]) -> str:
    """In the form that core/lang/lang.h gives for a kernel's structs."""
    return _letters(dtype) + "".join(_members(dtype, "", 0))


def check_same_layout(given: np.dtype[Any] | None, wanted: np.dtype[Any] | None) -> None:
    """Structs are copied as their bytes."""
    if given is not None and wanted is not None and given != wanted and _letters(given) != _letters(wanted):
        raise ArgumentTypeError(f"{given} cannot become {wanted}; assign one member at a time")


def is_masked_class(cls: type) -> bool:
    return issubclass(cls, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ()))


def check_unmasked(name: str, given: Any) -> None:
    """Converting a masked array, or a list of them, would uncover what the mask hides."""
    is_list_of_arrays = isinstance(given, list | tuple) and len(given) > 0 and isinstance(given[0], np.ndarray)
    for part in given if is_list_of_arrays else (given,):
        if is_masked_class(type(part)) and b"\1" in np.ma.getmask(part).tobytes():
            raise ArgumentError(f"{name} has masked elements, which would count; pass its filled() or compressed()")
