"""Sparse matrices."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from . import _core, _operators
from ._array import Array, from_dlpack, is_on_device, read_integers, shared, to_numpy, upload
from ._errors import ArgumentError, ArgumentTypeError, BoundsError

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._queue import Device

# Whether a matrix is transposed, and whether it is conjugated.
_Form = tuple[bool, bool]

# The library's names for the arrays, in the order that the extension takes them, and SciPy's.
_CSR_NAMES = {"values": "data", "column_indices": "indices", "row_starts": "indptr"}
_TRIPLET_NAMES = {"values": "data", "column_indices": "col", "row_indices": "row"}


def _place(name: str, given: Any, beside: Array | None) -> Array:
    """What is on a device is shared, and the rest is copied there."""
    if is_on_device(given):
        return from_dlpack(given)._present()
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        return upload(from_dlpack(given).numpy(), name, beside)
    has_no_type = name != "data" and isinstance(given, Sequence) and len(given) == 0
    return upload(to_numpy(given, np.dtype(np.int64) if has_no_type else None), name, beside)


def _build(
    names: dict[str, str], arrays: tuple[Any, ...], shape: Any, base: int, neighbours: tuple[Any, ...] = ()
) -> _core.Sparse:
    """The matrix goes to the device of its arrays, or else to that of the neighbours."""
    sizes = read_integers("the shape", (shape,))
    if len(sizes) != 2:
        raise ArgumentError(f"the shape is {tuple(sizes)}, but a sparse matrix has two axes")
    beside = next((from_dlpack(given) for given in (*arrays, *neighbours) if is_on_device(given)), None)
    parts = tuple(_place(name, given, beside) for name, given in zip(names.values(), arrays, strict=True))
    try:
        return _core.Sparse(parts, sizes[0], sizes[1], base, names is _TRIPLET_NAMES)
    except (ArgumentError, BoundsError) as error:
        raise type(error)(re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(error))) from None


def _compressed(coo: Any) -> Any:
    """SciPy would add repeats in their own type, and a product in that of its result. None if they must stay apart."""
    if coo.dtype.kind not in "fc":
        csr = coo.tocsr()
        return csr if csr.nnz == coo.nnz else None
    wide = coo.data.astype(np.promote_types(coo.dtype, np.float64), copy=False)
    with np.errstate(over="ignore"):
        csr = type(coo)((wide, (coo.row, coo.col)), shape=coo.shape).tocsr().astype(coo.dtype, copy=False)
    return csr if csr.nnz == coo.nnz or np.isfinite(csr.data).all() else None


def _convert(matrix: Any, *neighbours: Any) -> _core.Sparse:
    if not hasattr(matrix, "tocsr"):
        raise ArgumentTypeError(
            f"the matrix is of {type(matrix)}, but must be a sparse one of SciPy; see also from_csr and from_triplets"
        )
    if len(matrix.shape) != 2:
        raise ArgumentError(f"the shape is {matrix.shape}, but a sparse matrix has two axes")
    csr = _compressed(matrix) if getattr(matrix, "format", None) == "coo" else matrix.tocsr()
    if csr is None:
        return _build(_TRIPLET_NAMES, (matrix.data, matrix.col, matrix.row), matrix.shape, 0, neighbours)
    used = int(csr.indptr[-1])  # SciPy may keep room for more entries
    return _build(_CSR_NAMES, (csr.data[:used], csr.indices[:used], csr.indptr), csr.shape, 0, neighbours)


def read_sparse(matrix: Any, x: Any, out: Any) -> _core.Sparse:
    """The A of a mat-vec."""
    return matrix._handle if isinstance(matrix, Sparse) else _convert(matrix, x, out)


def _restore(data: Array, indices: Array, indptr: Array, shape: tuple[int, int], base: int) -> Sparse:
    return Sparse.from_csr(data, indices, indptr, shape, base=base)


class Sparse:
    """A matrix in compressed rows (CSR) on a device, for `A @ x` and matvec.

    Sparse(matrix) takes a SciPy sparse matrix or array of any format. Making one checks its structure, and waits. The
    structure is then fixed, but the values in `data` may change.
    """

    __array_ufunc__ = None  # so that `ndarray @ A` comes here

    def __init__(self, matrix: Any, /) -> None:
        if isinstance(matrix, Sparse):
            self._hold(matrix._forms, matrix._form)
        else:
            self._hold({(False, False): _convert(matrix)}, (False, False))

    def _hold(self, forms: dict[_Form, _core.Sparse], form: _Form) -> Self:
        """A matrix and its views share `forms`, so that `A.T @ x` in a loop sorts only once."""
        self._forms, self._form, self._handle = forms, form, forms[form]
        return self

    @classmethod
    def _of(cls, handle: _core.Sparse) -> Self:
        return cls.__new__(cls)._hold({(False, False): handle}, (False, False))

    @classmethod
    def from_csr(cls, data: Any, indices: Any, indptr: Any, shape: Sequence[SupportsIndex], *, base: int = 0) -> Self:
        """Row i has the entries from indptr[i] up to indptr[i + 1], and `indices` has their columns, in any order.

        A `data` that is on a device is shared, and all else is copied. With a `base` of 1, both count from 1.
        """
        values = shared("data", data) if is_on_device(data) else data
        structure = (from_dlpack(given).copy() if is_on_device(given) else given for given in (indices, indptr))
        return cls._of(_build(_CSR_NAMES, (values, *structure), shape, base))

    @classmethod
    def from_triplets(cls, data: Any, row: Any, col: Any, shape: Sequence[SupportsIndex], *, base: int = 0) -> Self:
        """A matrix of its own with data[k] at [row[k], col[k]], in any order. Entries for one element add up."""
        return cls._of(_build(_TRIPLET_NAMES, (data, col, row), shape, base))

    @property
    def shape(self) -> tuple[int, int]:
        return self._handle.sizes[:2]

    @property
    def ndim(self) -> int:
        return 2

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._handle.arrays[0].dtype

    @property
    def device(self) -> Device:
        return self._handle.arrays[0].device

    @property
    def nnz(self) -> int:
        """The number of stored entries, with zeros and repeats."""
        return self._handle.arrays[0].size

    @property
    def base(self) -> int:
        """What `indices` and `indptr` count from: 0 or 1."""
        return self._handle.sizes[2]

    @functools.cached_property
    def _data(self) -> Array:
        values, _, _, *order = self._handle.arrays
        return values.oindex[order[0]] if order else values

    @property
    def data(self) -> Array:
        """The entries' values, which may be written. For a transpose this is a view with a list, so it waits."""
        return self._data

    @data.setter
    def data(self, value: Any) -> None:
        if value is not self._data:  # as it is after `A.data *= 2`
            self._data._assign(value)

    @property
    def indices(self) -> Array:
        """The entries' columns, read-only."""
        return _core.view(self._handle.arrays[1], "read_only")

    @property
    def indptr(self) -> Array:
        """Where each row's entries start, and where the last one's end; read-only."""
        return _core.view(self._handle.arrays[2], "read_only")

    def _view(self, is_transposed: bool, is_conjugated: bool) -> Sparse:
        forms = self._forms
        if (is_transposed, False) not in forms:
            forms[True, False] = forms[False, False].transpose()
        if (is_transposed, is_conjugated) not in forms:
            forms[is_transposed, True] = forms[is_transposed, False].conj()
        return Sparse.__new__(Sparse)._hold(forms, (is_transposed, is_conjugated))

    @property
    def T(self) -> Sparse:
        """The transpose, which shares the values. The first use sorts an index and waits, and the matrix keeps that."""
        return self._view(not self._form[0], self._form[1])

    @property
    def H(self) -> Sparse:
        """The conjugate of T."""
        return self._view(not self._form[0], not self._form[1])

    def conj(self) -> Sparse:
        """As for an array, a copy; or the matrix itself if it is not complex. `H.T` shares the values."""
        return self._view(self._form[0], not self._form[1]).copy() if self.dtype.kind == "c" else self

    def copy(self) -> Sparse:
        """The same matrix with values of its own, in the order of its rows. That makes a transpose's products faster."""
        return Sparse._of(self._handle.copy())

    def __matmul__(self, other: Any) -> Array:
        x = _operators.read_factor(other)
        if x is None:
            return NotImplemented
        if x.shape[-min(x.ndim, 2)] != self.shape[1]:
            raise ArgumentError(f"cannot multiply a sparse matrix of shape {self.shape} by an array of shape {x.shape}")
        return _core.matvec(self, x) if x.ndim == 1 else _core.matvec(self, x.mT).mT

    def __rmatmul__(self, other: Any) -> Array:
        x = _operators.read_factor(other)
        if x is None:
            return NotImplemented
        if x.shape[-1] != self.shape[0]:
            raise ArgumentError(f"cannot multiply an array of shape {x.shape} by a sparse matrix of shape {self.shape}")
        return _core.matvec(self.T, x)

    def __copy__(self) -> Sparse:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.data, self.indices, self.indptr, self.shape, self.base)

    def __repr__(self) -> str:
        rows, columns = self.shape
        return (
            f"<polykern.Sparse of {rows} x {columns} {self.dtype} with {self.nnz} entries, on {self.device.selector}>"
        )
