"""Arrays, and the ways to make one."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, cast

import numpy as np

from . import _core, _indexing, _operators
from ._errors import ArgumentError, ArgumentTypeError, CaptureError, ExportError, UnsupportedError
from ._queue import ENTERED, Device, device_of
from ._types import BF16, NUMPY_NAMES, OPAQUE_BF16, check_same_layout, check_unmasked, dtype_of, read_dtype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Self

Shape = SupportsIndex | Sequence[SupportsIndex]

_DLPACK_CPU = (1, 0)
_DLPACK_HOSTS = (1, 3, 11)  # also memory that CUDA or ROCm has pinned


def _operator(ufunc: np.ufunc) -> Callable[[Array, Any], Array]:
    """For the commonest operands it skips the general way, which costs a fifth of a launch."""
    plans: dict[tuple[int, object], _operators.Plan] = {}

    def method(self: Array, other: Any) -> Any:
        kind = type(other)
        key: tuple[int, Any] = self._code, other._code if kind is Array else kind
        if plan := plans.get(key):
            return _core.compute(plan[0], plan[1], plan[2], self, other)
        if (kind is Array or kind is float) and (plan := _operators.plan_for(ufunc, *key)).is_plain:
            plans[key] = plan
        return _operators.binary(ufunc, self, other)

    return method


def _reflected(ufunc: np.ufunc) -> Callable[[Array, Any], Array]:
    return lambda self, other: _operators.binary(ufunc, other, self)


def _in_place(ufunc: np.ufunc) -> Callable[[Array, Any], Array]:
    return lambda self, other: self._update(lambda out: _operators.binary(ufunc, self, other, out, is_in_place=True))


def _unary(ufunc: np.ufunc) -> Callable[[Array], Array]:
    return lambda self: _operators.unary(ufunc, self)


def read_integers(name: str, given: tuple[Any, ...]) -> list[int]:
    """Takes both f(2, 3) and f((2, 3))."""
    try:
        return [operator.index(n) for n in (given[0] if len(given) == 1 and _is_sequence(given[0]) else given)]
    except TypeError:
        raise ArgumentTypeError(f"{name} must be integers, but is {given[0] if len(given) == 1 else given!r}") from None


def _is_sequence(given: object) -> bool:
    return isinstance(given, tuple | list | range) or (isinstance(given, np.ndarray) and given.ndim > 0)


class Array(_core.Array):
    """Elements on a device, or a view of them. Made by array, empty, zeros and from_dlpack, and by operations.

    Subscripts and operators follow NumPy: a slice is a view, while a list, a mask or a single element is a copy.
    """

    __slots__ = ()

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self._code) if self._record is None else self._record

    @property
    def device(self) -> Device:
        return device_of(self._selector)

    @property
    def size(self) -> int:
        """The number of elements. Where an index set picks them, it waits, and counts those that are present."""
        return math.prod(self._present().shape)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, without what an index set leaves out. It waits for the work that writes the array."""
        if self.dtype is OPAQUE_BF16:
            raise UnsupportedError("NumPy has no bfloat16; install ml_dtypes, or use astype('float32') first")
        present = self._present()
        copy = np.empty(present.shape, self.dtype)
        _core.read(present, _address(copy))
        return copy

    def _present(self) -> Array:
        try:
            return _core.present(self) if self._picked_axes else self
        except CaptureError as error:
            raise CaptureError(f"{error}; `shape` has the set's capacity, and does not wait") from None

    def item(self) -> Any:
        """The only element, as a Python number. It waits."""
        present = self._present()
        if present.size != 1:
            raise ArgumentError(f"the array has {present.size} elements, so it is no single number")
        return present._readable().item()

    def _readable(self) -> NDArray[Any]:
        return (self.astype("float32") if self.dtype is OPAQUE_BF16 else self).numpy()

    def astype(self, dtype: DTypeLike) -> Array:
        """A row-major copy in another type, converted as an assignment in a map is."""
        code, record = read_dtype(dtype)
        check_same_layout(self._record, record)
        return _core.copy(self, code, record)

    def copy(self) -> Array:
        """A row-major copy."""
        return _core.copy(self, self._code, self._record)

    def _copy_as(self, kind: int) -> Array:
        made = self.copy()
        made._copy_kind = kind
        return made

    def _assign(self, value: Any) -> None:
        if isinstance(value, list | tuple) and self.dtype is not OPAQUE_BF16:
            value = to_numpy(value, self.dtype)  # which refuses an integer that does not fit
        if self._record is not None and isinstance(value, Array | np.ndarray | np.void):
            check_same_layout(value.dtype, self._record)
        _operators.or_with_present(_core.assign, self, np.asarray(value) if isinstance(value, np.void) else value)

    def _update(self, apply: Callable[[Array | None], Any]) -> Any:
        """Of what is a number in NumPy, `+=` gives a new one; unless a view or a recording is waiting to see it."""
        if self._copy_kind < _indexing.COPY_OF_ONE or self.ndim > 0 or self._is_followed:
            return apply(self)
        made = apply(None)
        if self._is_followed:  # that very call was recorded
            return apply(self)
        if made is not NotImplemented and made.ndim == 0:
            made._copy_kind = self._copy_kind
        return made

    # Subscripts and views

    def __getitem__(self, key: Any) -> Array:
        if isinstance(key, str):
            return self._member(key)
        view, kind = _indexing.take(self, key, False)
        if kind == _indexing.COPY_OF_ONE and self._record is not None:
            view.__class__ = _StructElement
            return view
        return view._copy_as(kind) if kind else view

    def __setitem__(self, key: Any, value: Any) -> None:
        (self._member(key) if isinstance(key, str) else _indexing.take(self, key, False)[0])._assign(value)

    @property
    def oindex(self) -> OuterIndexer:
        """Gives views, and takes a list for each axis: A.oindex[rows, cols] is the sub-matrix."""
        return OuterIndexer(self)

    def _member(self, name: str) -> Array:
        fields = None if self._record is None else self._record.fields
        if fields is None or name not in fields:
            raise ArgumentError(f"the array holds {self.dtype}, which has no member {name!r}")
        code, record = read_dtype(fields[name][0], f"the member {name}")
        return _core.view(self, "member", (fields[name][1], code), record)

    def _axis(self, axis: int) -> int:
        if not -self.ndim <= axis < self.ndim:
            raise ArgumentError(f"there is no axis {axis} in an array with {self.ndim}")
        return axis % self.ndim

    def transpose(self, *axes: Shape | None) -> Array:
        """Axis k of the view is axes[k]. With none given, their order is reversed."""
        if len(axes) == 0 or (len(axes) == 1 and axes[0] is None):
            return self.T
        return _core.view(self, "permute", [self._axis(axis) for axis in read_integers("the axes", axes)])

    @property
    def T(self) -> Array:
        """The axes in reverse order."""
        return _core.view(self, "permute", list(range(self.ndim - 1, -1, -1)))

    @property
    def mT(self) -> Array:
        """The last two axes swapped, so that leading ones stay a batch."""
        return _core.view(self, "permute", [*range(self.ndim - 2), self._axis(-1), self._axis(-2)])

    @property
    def H(self) -> Array:
        """The conjugate of T, as a view."""
        return _core.view(self.T, "conj")

    def conj(self) -> Array:
        """As in NumPy, a copy; or the array itself if it is not complex."""
        kind = _indexing.COPY_OF_ELEMENTS if self.ndim else _indexing.COPY_OF_ONE
        return _core.view(self, "conj")._copy_as(kind) if self.dtype.kind == "c" else self

    @property
    def real(self) -> Array:
        return _core.view(self, "real")

    @real.setter
    def real(self, value: Any) -> None:
        self.real._assign(value)

    @property
    def imag(self) -> Array:
        """Of an array that is not complex, read-only zeros."""
        if self.dtype.kind == "c" or self._record is not None:
            return _core.view(self, "imag")
        if self._picked_axes:
            return _core.view(_core.compute("out = 0", None, self._code, self), "read_only")
        zero = _core.create((), self._code, None, 0, self)
        _core.assign(zero, 0)
        return _core.view(zero.broadcast_to(self.shape), "read_only")

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag._assign(value)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """The elements [i, i + offset] of two axes, as a new last axis."""
        pair = [self._axis(axis) for axis in read_integers("the axes", (axis1, axis2))]
        if pair[0] == pair[1]:
            raise ArgumentError(f"a diagonal needs two axes, but both are {pair[0]}")
        others = (axis for axis in range(self.ndim) if axis not in pair)
        offsets = read_integers("the offset", (offset,))
        return cast(Array, _operators.or_with_present(_core.view, self.transpose(*others, *pair), "diagonal", offsets))

    def reshape(self, *shape: Shape) -> Array:
        """A view of the same elements in row-major order; one extent may be -1. Refused if it would need a copy."""
        return cast(Array, _operators.or_with_present(Array._reshape, self, shape))

    def _reshape(self, shape: tuple[Shape, ...]) -> Array:
        sizes = read_integers("the shape", shape)
        if -1 in sizes:
            known, room = -math.prod(sizes), math.prod(self.shape)
            if sizes.count(-1) > 1 or known <= 0 or room % known:
                raise ArgumentError(f"an array of {room} elements cannot take the shape {tuple(sizes)}")
            sizes[sizes.index(-1)] = room // known
        return _core.view(self, "reshape", sizes)

    def broadcast_to(self, *shape: Shape) -> Array:
        return _core.view(self, "broadcast", read_integers("the shape", shape))

    # Operators

    __add__, __radd__, __iadd__ = _operator(np.add), _reflected(np.add), _in_place(np.add)
    __sub__, __rsub__, __isub__ = _operator(np.subtract), _reflected(np.subtract), _in_place(np.subtract)
    __mul__, __rmul__, __imul__ = _operator(np.multiply), _reflected(np.multiply), _in_place(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operator(np.divide), _reflected(np.divide), _in_place(np.divide)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _reflected(np.floor_divide)
    __ifloordiv__ = _in_place(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operator(np.remainder), _reflected(np.remainder), _in_place(np.remainder)
    __rpow__ = _reflected(np.power)
    __and__, __rand__, __iand__ = _operator(np.bitwise_and), _reflected(np.bitwise_and), _in_place(np.bitwise_and)
    __or__, __ror__, __ior__ = _operator(np.bitwise_or), _reflected(np.bitwise_or), _in_place(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operator(np.bitwise_xor), _reflected(np.bitwise_xor), _in_place(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operator(np.left_shift), _reflected(np.left_shift), _in_place(np.left_shift)
    __rshift__, __rrshift__ = _operator(np.right_shift), _reflected(np.right_shift)
    __irshift__ = _in_place(np.right_shift)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__ = _operator(np.equal)  # type: ignore[assignment]
    __ne__ = _operator(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __pow__(self, other: Any) -> Array:
        return cast(Array, _operators.power(self, other))

    def __ipow__(self, other: Any) -> Self:
        return cast("Self", self._update(lambda out: _operators.power(self, other, out)))

    def __matmul__(self, other: Any) -> Array:
        return cast(Array, _operators.matmul(self, other))

    def __rmatmul__(self, other: Any) -> Array:
        return cast(Array, _operators.matmul(other, self))

    def __imatmul__(self, other: Any) -> Self:
        product = self @ other
        if product.shape != self.shape or not np.can_cast(product.dtype, self.dtype, "same_kind"):
            raise ArgumentError(
                f"the product is {product.dtype} of shape {product.shape}, "
                f"which cannot replace {self.dtype} of shape {self.shape}"
            )
        _core.assign(self, product)
        return self

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    # Python's conversions

    def __len__(self) -> int:
        if self.ndim == 0:
            raise ArgumentTypeError("a 0-d array has no length")
        return (self._present() if self._picked_axes & 1 else self).shape[0]

    def __iter__(self) -> Iterator[Array]:
        rows = self._present() if self._picked_axes & 1 else self
        return map(rows.__getitem__, range(len(rows)))

    def __contains__(self, value: Any) -> bool:
        return bool(_core.reduce("any", "x", x=self == value))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise ArgumentTypeError(f"an array of shape {self.shape} in {self.dtype} is no integer")
        return int(self)

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def _show(self, prefix: str, separator: str) -> str:
        """Of a large array, only the edges that are shown come to the host, and one element for the gap."""
        if self._picked_axes:
            return self._present()._show(prefix, separator)
        options = np.get_printoptions()
        edge = options["edgeitems"]
        if self.size <= options["threshold"]:
            return np.array2string(self._readable(), separator=separator, prefix=prefix)
        edges = tuple([*range(edge + 1), *range(-edge, 0)] if n > 2 * edge else slice(None) for n in self.shape)
        return np.array2string(self.oindex[edges]._readable(), separator=separator, prefix=prefix, threshold=0)

    def __str__(self) -> str:
        return self._show("", " ") if self.ndim else str(self._readable())

    def __repr__(self) -> str:
        is_large = math.prod(self.shape) > np.get_printoptions()["threshold"]
        is_shape_hidden = is_large or self._picked_axes or (self.size == 0 and self.ndim > 1)
        shape = f", shape={self.shape}" if is_shape_hidden else ""
        dtype = NUMPY_NAMES.get(self._code) or self.dtype
        return f"Array({self._show('Array(', ', ')}{shape}, dtype={dtype}, device='{self._selector}')"

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._readable(), "bfloat16" if self._code == BF16 else None)

    # Other libraries

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("the elements cannot be given to NumPy without a copy")
        return self.numpy() if dtype is None else self._readable().astype(dtype, copy=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """This is how `ndarray + A` and `ndarray += A` arrive. NumPy's other functions get copies on the host."""
        outs = options.get("out", ())
        if method == "__call__" and ufunc is np.matmul and not options:
            return _operators.matmul(*inputs)
        if method == "__call__" and ufunc in _operators.EXPRESSIONS and ufunc.nin == 2 and options.keys() <= {"out"}:
            return _operators.binary(ufunc, inputs[0], inputs[1], *outs)
        if any(isinstance(out, Array) for out in (inputs[:1] if method == "at" else outs)):
            return NotImplemented  # it would write to a copy
        options = {name: _on_host(option) for name, option in options.items()}
        return getattr(ufunc, method)(*map(_on_host, inputs), **options)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the memory, and makes `stream` wait for the work on it. It copies only if asked to."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if tuple(dl_device) != _DLPACK_CPU or copy is False:
                raise ExportError(f"the array is on {self._selector}, and can go only to the host, as a copy")
            return self.numpy().__dlpack__(max_version=max_version)
        if stream is not None and (not isinstance(stream, int) or stream < -1):
            raise ArgumentError(f"stream is {stream!r}, but must be None, -1, or a stream's address")
        if copy and self.__dlpack_device__() == _DLPACK_CPU:
            return self.numpy().__dlpack__(max_version=max_version)
        try:
            is_versioned = max_version is not None and max_version[0] >= 1
            return _core.export(
                (self.copy() if copy else self)._present(), stream, stream != -1, is_versioned, bool(copy)
            )
        except (ArgumentError, UnsupportedError) as error:
            raise ExportError(str(error)) from None


class _StructElement(Array):
    """As in NumPy, one struct of an array is a view, but a number that is taken from it is a copy."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Array:
        return self._member(key)[()] if isinstance(key, str) else super().__getitem__(key)


class OuterIndexer:
    """What Array.oindex gives."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, key: Any) -> Array:
        return _indexing.take(self._array, key, True)[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key]._assign(value)


def is_on_device(given: Any) -> bool:
    return hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] not in _DLPACK_HOSTS


def shared(name: str, given: Any) -> Array:
    """An array whose later changes are meant to be seen."""
    if isinstance(given, Array) and given._copy_kind == _indexing.COMPUTED_NUMBER:
        given._copy_kind = _indexing.NO_COPY
    if isinstance(given, Array) and given._copy_kind:
        raise ArgumentError(
            f"{name} is the copy that a list, a mask or a single element gives, so it would not follow its array; "
            "for a view take x.oindex[...] or x[i, ...], and for an array of its own, copy()"
        )
    return from_dlpack(given)


def _on_host(value: object) -> object:
    return value.numpy() if isinstance(value, Array) else value


def _address(host: NDArray[Any]) -> int:
    address: int = host.__array_interface__["data"][0]
    return address


def to_numpy(given: Any, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    check_unmasked("the array", given)
    try:
        return np.asarray(given, dtype, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        kind = ArgumentTypeError if isinstance(error, TypeError) else ArgumentError
        raise kind(f"the elements do not make an array: {error}") from None


def upload(host: NDArray[Any], name: str, beside: Array | None) -> Array:
    """A copy of a row-major array, on the device of `beside` if there is one."""
    if not host.dtype.isnative:
        host = host.astype(host.dtype.newbyteorder("="))
    return _core.create(host.shape, *read_dtype(host.dtype, name), _address(host), beside)


def empty(shape: Shape, dtype: DTypeLike = "float64") -> Array:
    """A row-major array whose elements are unset."""
    return _core.create(read_integers("the shape", (shape,)), *read_dtype(dtype), 0, None)


def zeros(shape: Shape, dtype: DTypeLike = "float64") -> Array:
    """A row-major array of zeros."""
    made = empty(shape, dtype)
    _core.assign(made, 0 if made._record is None else np.zeros((), made._record))
    return made


def array(elements: Any, dtype: DTypeLike | None = None) -> Array:
    """A row-major copy of an array, a tensor, a number or nested lists.

    What is on a device stays there, unless a queue of another device has been entered.
    """
    if hasattr(elements, "__dlpack__") and not isinstance(elements, np.ndarray):
        source, entered = from_dlpack(elements), ENTERED.get()
        dtype = source.dtype if dtype is None else dtype
        if not entered or entered[0]._selector == source._selector:
            return source.astype(dtype)
        elements = source._readable()
    wanted = None
    if dtype is not None:
        code, record = read_dtype(dtype)
        wanted = dtype_of(code) if record is None else record
    if wanted is OPAQUE_BF16:
        return array(elements).astype(wanted)
    return upload(to_numpy(elements, wanted), "the array", None)


class _NumpyTensor:
    """As an operand a NumPy array is borrowed for one call. Through DLPack it is kept."""

    def __init__(self, host: NDArray[Any]) -> None:
        self._host = host

    def __dlpack__(self, **options: Any) -> Any:
        return self._host.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU


def from_dlpack(tensor: Any, /) -> Array:
    """An array that shares a tensor's memory, and keeps it alive. One on the host is moved in and out by each call."""
    if isinstance(tensor, Array):
        return tensor
    check_unmasked("the tensor", tensor)
    return _core.import_tensor(_NumpyTensor(tensor) if isinstance(tensor, np.ndarray) else tensor)
