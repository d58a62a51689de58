"""From Python's subscripts to the library's, which neither clamp nor count from the end."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ArgumentError, ArgumentTypeError, BoundsError
from ._types import check_unmasked

if TYPE_CHECKING:
    from ._array import Array

# What NumPy makes of a subscript, as in extension/storage.h.
NO_COPY, COPY_OF_ELEMENTS, COPY_OF_ONE, COMPUTED_NUMBER = range(4)

_KINDS = "an integer, a slice, None, ..., an IndexSet, or a list of integers or booleans with one axis"


def _read_position(given: int, axis: int, size: int) -> int:
    if not -size <= given < size:
        raise BoundsError(f"the index for axis {axis} is {given}, but the axis has size {size}")
    return given % size


def _read_slice(given: slice, axis: int, size: int) -> tuple[int, int, int]:
    try:
        start, stop, step = given.indices(size)
    except (TypeError, ValueError) as error:
        kind = ArgumentTypeError if isinstance(error, TypeError) else ArgumentError
        raise kind(f"the slice for axis {axis} is wrong: {error}") from None
    # A step beyond the axis takes one element, and might not fit 64 bits.
    return start, stop, step if -size <= step <= size else size + 1 if step > 0 else -size - 1


def _read_list(entries: NDArray[Any], axis: int, size: int) -> bytes:
    if entries.dtype == bool:
        if len(entries) != size:
            raise BoundsError(f"the mask for axis {axis} has {len(entries)} elements, but the axis has size {size}")
        return np.flatnonzero(entries).tobytes()
    outside = np.flatnonzero((entries < -size) | (entries >= size))
    if len(outside):
        raise BoundsError(
            f"position {outside[0]} of the list for axis {axis} holds {entries[outside[0]]}, "
            f"but the axis has size {size}"
        )
    positions = entries.astype(np.int64)
    positions[positions < 0] += size
    return positions.tobytes()


def _read_entries(given: Any) -> int | NDArray[Any]:
    check_unmasked("an index", given)
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        given = np.asarray(given if isinstance(given, _core.Array) else _core.import_tensor(given))
    if not isinstance(given, list | tuple | range | np.ndarray):
        if isinstance(given, bool) or not hasattr(given, "__index__") or isinstance(given, np.bool_):
            raise BoundsError(f"an index is of {type(given)}, but must be {_KINDS}")
        return operator.index(given)
    try:
        entries = np.asarray(given, np.int64 if not isinstance(given, np.ndarray) and len(given) == 0 else None)
    except ValueError as error:
        raise BoundsError(f"an index must be {_KINDS}: {error}") from None
    if entries.ndim == 0 and entries.dtype.kind in "iu":
        return int(entries)
    if entries.ndim != 1 or entries.dtype.kind not in "iub":
        raise BoundsError(f"an index has shape {entries.shape} and holds {entries.dtype}, but must be {_KINDS}")
    return entries


def _place_as_numpy(view: Array, items: list[Any], list_axis: int) -> Array:
    """NumPy counts integers among the lists, and puts the list's axis first if anything stands between them."""
    advanced = [i for i, item in enumerate(items) if isinstance(item, int | np.ndarray | _core.IndexSet)]
    if advanced[-1] - advanced[0] < len(advanced):
        return view
    return _core.view(view, "permute", [list_axis, *(i for i in range(view.ndim) if i != list_axis)])


def _flattened(array: Array, shape: tuple[int, ...]) -> Array:
    try:
        return _core.view(array, "reshape", shape)
    except ArgumentError:
        raise ArgumentError(
            "a set over several axes needs those to be one run in memory, which they are not in this view; "
            'read from its copy(), or write with a map such as "if (A < 0) A = 0"'
        ) from None


def _merge_axes(array: Array, items: list[Any]) -> Array:
    """The places of a condition with several axes count through all of them, so those become one."""
    axis = 0
    for place, item in enumerate(items):
        covered = item._shape if isinstance(item, _core.IndexSet) else ()  # type: ignore[attr-defined]
        if len(covered) > 1:
            shape, is_from_end = array.shape, any(earlier is ... for earlier in items[:place])
            end = len(shape) - sum(later is not None for later in items[place + 1 :])
            start = max(end - len(covered), 0) if is_from_end else axis
            if shape[start : start + len(covered)] == covered:
                array = _flattened(array, (*shape[:start], math.prod(covered), *shape[start + len(covered) :]))
            elif shape[end - 1 if is_from_end else axis :][:1] != (math.prod(covered),):
                raise BoundsError(
                    f"the set holds places in the shape {covered}, but the array has {shape}; "
                    "IndexSet(set.indices, set.count) takes them as plain indices"
                )
        axis += item is not None
    return array


def _takes_part_of_a_set(array: Array, items: list[Any], used: int) -> bool:
    axis = 0
    for item in items:
        is_whole = item is None or item is ... or (type(item) is slice and item == slice(None))
        if not is_whole and array._picked_axes >> axis & 1:
            return True
        axis += array.ndim - used if item is ... else item is not None
    return False


def take(array: Array, key: Any, is_outer: bool) -> tuple[Array, int]:
    """A view, and whether NumPy would copy it. With `is_outer`, each list acts on its own axis, and stays there."""
    items = list(key) if isinstance(key, tuple) else [key]
    used = ellipses = lists = 0
    has_set = copies = False
    for i, item in enumerate(items):
        if item is ...:
            ellipses += 1
        elif item is not None:
            used += 1
            if isinstance(item, _core.IndexSet):
                has_set = True
                lists += 1
            elif type(item) is not slice and type(item) is not int:
                items[i] = _read_entries(item)
                lists += type(items[i]) is not int
                copies |= type(items[i]) is not int or isinstance(item, np.ndarray)
    if ellipses > 1:
        raise BoundsError("a subscript can have only one ellipsis")
    if has_set:
        array = _merge_axes(array, items)
    if used > array.ndim:
        raise BoundsError(f"there are {used} indices, but the array has {array.ndim} axes")
    if array._picked_axes and _takes_part_of_a_set(array, items, used):
        array = array._present()
    shape = array.shape
    if lists > 1 and not is_outer:
        raise BoundsError(
            "NumPy would pair the entries of these lists, which no view can do; "
            "A.oindex[rows, cols] gives the sub-matrix of all their combinations"
        )

    indices: list[object] = []
    axis = dropped = list_axis = 0
    for item in items:
        if item is None:
            indices.append(None)
            continue
        if item is ...:
            indices += [...] * (len(shape) - used)
            axis += len(shape) - used
            continue
        if type(item) is slice:
            indices.append(... if item == slice(None) else _read_slice(item, axis, shape[axis]))
        elif type(item) is int:
            indices.append(_read_position(item, axis, shape[axis]))
            dropped += 1
        else:
            list_axis = len(indices) - dropped
            indices.append(item if isinstance(item, _core.IndexSet) else _read_list(item, axis, shape[axis]))
        axis += 1
    view = _core.index(array, tuple(indices))
    if lists and not is_outer:
        view = _place_as_numpy(view, items, list_axis)
    return view, COPY_OF_ONE if view.ndim == 0 and not ellipses else COPY_OF_ELEMENTS if copies else NO_COPY
