"""Python's operators as maps. NumPy says which types each computes in, and the statement converts to those."""

from __future__ import annotations

import functools
import importlib.resources
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._errors import ArgumentError, ArgumentTypeError
from ._indexing import COMPUTED_NUMBER
from ._program import Program
from ._types import BF16, CODES, F16, F32, LANGUAGE_NAMES, NUMPY_NAMES, check_unmasked, dtype_of, read_dtype

if TYPE_CHECKING:
    from ._array import Array

# An element type's number, or int, float or complex for a Python number, which adapts to the other operand.
Kind = int | type

_COMPARISONS = {
    np.less: "<",
    np.less_equal: "<=",
    np.equal: "==",
    np.not_equal: "!=",
    np.greater: ">",
    np.greater_equal: ">=",
}

# For each of NumPy's kinds of type that has the operator.
EXPRESSIONS: dict[Any, dict[str, str]] = {
    np.add: {"biufc": "{a} + {b}"},
    np.subtract: {"iufc": "{a} - {b}"},
    np.multiply: {"biufc": "{a} * {b}"},
    np.true_divide: {"fc": "{a} / {b}"},
    np.floor_divide: {"iu": "floor_quotient({a}, {b})", "f": "real_floor_quotient({a}, {b})"},
    np.remainder: {"iu": "floor_remainder({a}, {b})", "f": "real_floor_remainder({a}, {b})"},
    np.power: {"iu": "integer_power({a}, {b})", "fc": "pow({a}, {b})"},
    np.bitwise_and: {"biu": "{a} & {b}"},
    np.bitwise_or: {"biu": "{a} | {b}"},
    np.bitwise_xor: {"biu": "{a} ^ {b}"},
    np.left_shift: {"iu": "shift_left({a}, {b}, {width})"},
    np.right_shift: {"iu": "shift_right({a}, {b}, {width})"},
    np.negative: {"iufc": "-{a}"},
    np.positive: {"iufc": "{a}"},
    np.absolute: {"bu": "{a}", "ifc": "abs({a})"},
    np.square: {"iufc": "{a} * {a}"},
    np.sqrt: {"fc": "sqrt({a})"},
    np.invert: {"b": "!{a}", "iu": "~{a}"},
    **{
        ufunc: {"biufc" if symbol in ("==", "!=") else "biuf": f"{{a}} {symbol} {{b}}"}
        for ufunc, symbol in _COMPARISONS.items()
    },
}


class Plan(NamedTuple):
    statement: str
    program: Program | None
    result: int
    is_plain: bool  # whether the operands can be passed without a look at their values
    integers: range | None  # those that the computation holds, unless it is in reals


@functools.cache
def _helpers() -> Program:
    return Program(importlib.resources.files(__package__).joinpath("operators.pk").read_text(), name="operators.pk")


def _read(operand: Any) -> tuple[Any, Kind] | None:
    """What to pass for an operand, and its kind; None if it is no business of ours."""
    if isinstance(operand, _core.Array):
        return operand, operand._code
    if type(operand) in (float, int, complex):
        return operand, type(operand)
    if isinstance(operand, bool | np.generic | np.ndarray | list | tuple):
        check_unmasked("an operand", operand)
        array = np.asarray(operand)
        if array.dtype.kind in "OSU":
            return None
        return array.item() if array.ndim == 0 else array, read_dtype(array.dtype, "an operand")[0]
    if isinstance(operand, int | float):  # of a derived class, such as an enumeration
        return _read(int(operand) if isinstance(operand, int) else float(operand))
    return _read(_core.import_tensor(operand)) if hasattr(operand, "__dlpack__") else None


def _for_numpy(code: int) -> np.dtype[Any]:
    """bfloat16 combines with other types as float16 does."""
    return dtype_of(F16 if code == BF16 else code)


def _resolve(ufunc: np.ufunc, kinds: tuple[Kind, ...]) -> list[int]:
    """The types that the operands are converted to, and then the result's."""
    codes = [kind for kind in kinds if isinstance(kind, int)]
    if any(code not in NUMPY_NAMES for code in codes):
        raise ArgumentTypeError(f"{ufunc.__name__} needs numbers, but an operand holds structs")
    if F16 in codes and BF16 in codes:
        codes, kinds = [F32, F32], (F32, F32)
    if len(codes) == len(kinds):
        dtypes = [_for_numpy(code) for code in codes]
    else:
        numbers = (kind() for kind in kinds if isinstance(kind, type))
        dtypes = [np.result_type(*map(_for_numpy, codes), *numbers)] * len(kinds)
    try:
        resolved = [CODES[dtype.name] for dtype in ufunc.resolve_dtypes((*dtypes, None))]
    except TypeError:
        raise _undefined(ufunc, kinds) from None
    return [BF16 if code == F16 and BF16 in codes else code for code in resolved]


def _undefined(ufunc: np.ufunc, kinds: tuple[Kind, ...]) -> ArgumentTypeError:
    names = (NUMPY_NAMES[kind] if isinstance(kind, int) else kind.__name__ for kind in kinds)
    return ArgumentTypeError(f"{ufunc.__name__} is not defined for {' and '.join(names)}")


def _converted(name: str, code: int) -> str:
    """Helpers are generic, so small types are widened before they get there."""
    dtype = _for_numpy(code)
    converted = f"{LANGUAGE_NAMES[code]}({name})"
    return converted if dtype.itemsize >= 4 else f"{'f32' if dtype.kind == 'f' else 'i32'}({converted})"


@functools.cache
def plan_for(ufunc: np.ufunc, *kinds: Kind) -> Plan:
    *codes, result = _resolve(ufunc, kinds)
    dtype = _for_numpy(codes[0])
    forms = [form for letters, form in EXPRESSIONS[ufunc].items() if dtype.kind in letters]
    if not forms:
        raise _undefined(ufunc, kinds)
    expression = forms[0].format(a=_converted("a", codes[0]), b=_converted("b", codes[-1]), width=8 * dtype.itemsize)
    if codes[0] != codes[-1]:  # int64 is compared with uint64, which C would do without the sign
        name, pair = ("a", (-1, 0)) if dtype.kind == "i" else ("b", (0, -1))
        expression = f"{name} < 0 ? {int(ufunc(*pair))} : {expression}"
    return Plan(
        f"out = {LANGUAGE_NAMES[result]}({expression})",
        _helpers() if "_" in expression else None,  # only their names have one
        result,
        int not in kinds and not (ufunc is np.power and dtype.kind == "i"),
        range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1) if dtype.kind in "iu" else None,
    )


def _has_negative(exponent: Any) -> bool:
    return exponent < 0 if isinstance(exponent, int) else bool(_core.reduce("any", "x < 0", x=exponent))


def _check_values(ufunc: np.ufunc, plan: Plan, a: Any, b: Any) -> tuple[str, Any, Any]:
    """The statement and the operands, for an operator that NumPy decides by the values of integers."""
    if plan.integers is None:
        try:
            return plan.statement, float(a) if type(a) is int else a, float(b) if type(b) is int else b
        except OverflowError:
            raise ArgumentError("the integer is too large for a float") from None
    for number, other in ((a, b), (b, a)):
        if type(number) is not int or number in plan.integers:
            continue
        if ufunc not in _COMPARISONS:
            raise ArgumentError(f"the integer {number} does not fit {NUMPY_NAMES[plan.result]}")
        sign = 1 if number > 0 else -1
        return "out = b", other, bool(ufunc(sign, 0) if number is a else ufunc(0, sign))
    if ufunc is np.power and _has_negative(b):
        raise ArgumentError("an integer cannot be raised to a negative integer power")
    return plan.statement, a, b


def _check_assignable(what: str, result: int, out: Any) -> None:
    code = out._code if isinstance(out, _core.Array) else read_dtype(out.dtype, "out")[0]
    if code != result and not (code in NUMPY_NAMES and np.can_cast(_for_numpy(result), _for_numpy(code), "same_kind")):
        raise ArgumentTypeError(f"{what} gives {NUMPY_NAMES[result]}, which cannot be stored in {out.dtype}")


def _as_result(made: Array) -> Array:
    """Where NumPy's would be a number, `+=` must leave other names for it alone."""
    if made.ndim == 0:
        made._copy_kind = COMPUTED_NUMBER
    return made


def or_with_present(call: Callable[..., Any], *operands: Any) -> Any:
    """An axis that a set picks has room for all its entries. Where that does not fit, the present ones may."""
    try:
        return call(*operands)
    except ArgumentError as error:
        if isinstance(error, TypeError) or not any(getattr(operand, "_picked_axes", 0) for operand in operands):
            raise
    return call(*(operand._present() if getattr(operand, "_picked_axes", 0) else operand for operand in operands))


def unary(ufunc: np.ufunc, a: Array, out: Array | None = None) -> Array:
    plan = plan_for(ufunc, a._code)
    if out is None:
        return _as_result(_core.compute(plan.statement, plan.program, plan.result, a))
    _check_assignable(ufunc.__name__, plan.result, out)
    _core.update(plan.statement, None, out, a)
    return out


def binary(ufunc: np.ufunc, first: object, second: object, out: Any = None, *, is_in_place: bool = False) -> Any:
    """A new array, `out`, or NotImplemented."""
    left, right = _read(first), _read(second)
    if left is None or right is None:
        return NotImplemented
    plan = plan_for(ufunc, left[1], right[1])
    statement, a, b = plan.statement, left[0], right[0]
    if not plan.is_plain:
        statement, a, b = _check_values(ufunc, plan, a, b)
    if out is None:
        return _as_result(or_with_present(_core.compute, statement, plan.program, plan.result, a, b))
    _check_assignable(ufunc.__name__, plan.result, out)
    if is_in_place:
        or_with_present(_core.update, statement, plan.program, out, a, b)
    else:
        _core.map(statement, {"out": out, "a": a, "b": b}, program=plan.program)
    return out


def power(base: Array, exponent: object, out: Array | None = None) -> Any:
    """As in NumPy, a square and a square root are not left to pow, which is slower and less exact."""
    if type(exponent) is int and exponent == 2:
        return unary(np.square, base, out)
    if type(exponent) is float and exponent == 0.5 and base.dtype.kind in "fc":
        return unary(np.sqrt, base, out)
    return binary(np.power, base, exponent, out, is_in_place=True)


def read_factor(operand: object) -> Any:
    """An operand of @ as an array, or None if it is no business of ours."""
    read = _read(operand)
    if read is not None and getattr(read[0], "ndim", 0) == 0:
        raise ArgumentError("@ needs operands with one axis or more; * multiplies by a number")
    return read and read[0]


def matmul(first: object, second: object) -> Any:
    a, b = read_factor(first), read_factor(second)
    if a is None or b is None:
        return NotImplemented
    return or_with_present(_multiply, a, b)


def _multiply(a: Any, b: Any) -> Any:
    ranks = a.ndim, b.ndim
    if min(ranks) > 1:
        return _core.matmul(a, b)
    if ranks == (1, 1):
        return _as_result(_core.matvec(a[None], b)[0, ...])
    return _core.matvec(a, b) if ranks[1] == 1 else _core.matvec(b.mT, a)
