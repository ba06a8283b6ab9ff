"""Numbers and conditions that depend on a pair, and NumPy's functions of them."""

import functools
import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from ._loading import core

_operations = core.operations


class FormulaError(TypeError, ValueError):
    """A formula was used as if it had one value, or in a way that Copse cannot record."""


def _operator(function: str, is_reflected: bool = False) -> Callable[[Any, Any], "Formula"]:
    def method(self: "Formula", other: Any) -> Any:
        return _apply(function, *((other, self) if is_reflected else (self, other)))

    return method


class Formula:
    """A number or a condition for every pair at once. It records what is done to it.

    Use operators and NumPy's functions on it. Join conditions with `&`, `|` and `~`, and choose
    with `np.where`.
    """

    __slots__ = ("_native", "_is_condition", "_is_never_nan")

    def __init__(self, native: Any, is_condition: bool = False, is_never_nan: bool = False) -> None:
        self._native = native
        self._is_condition = is_condition
        self._is_never_nan = is_never_nan or is_condition

    def squared(self) -> "Formula":
        """Of a pair's distance, it takes no root. On the sphere it is the square of the chord."""
        return Formula(_operations.squared(self._native), is_never_nan=self._is_never_nan)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __mod__, __floordiv__ = _operator("remainder"), _operator("floor_divide")  # To refuse them.
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lt__, __gt__ = _operator("less"), _operator("greater")
    __le__, __ge__ = _operator("less_equal"), _operator("greater_equal")
    __eq__: Any = _operator("equal")
    __ne__: Any = _operator("not_equal")

    def __neg__(self) -> "Formula":
        return as_formula(_FUNCTIONS["negative"](self))

    def __pos__(self) -> "Formula":
        return self

    def __abs__(self) -> "Formula":
        return as_formula(_FUNCTIONS["absolute"](self))

    def __invert__(self) -> "Formula":
        return as_formula(_FUNCTIONS["invert"](self))

    def __bool__(self) -> NoReturn:
        raise FormulaError(
            "a formula stands for all pairs at once, so `if`, `and`, `or`, `not`, `min`, `max` and "
            "`a < x < b` cannot test it. Use np.where(condition, yes, no), np.minimum or "
            "np.maximum, and join conditions as in (a < x) & (x < b). Make a list of formulas an "
            "array with np.stack"
        )

    def __float__(self) -> NoReturn:
        raise FormulaError(
            "a formula stands for all pairs at once, so it is no plain number or index. Use np.exp "
            "in place of math.exp, and put values that depend on a point in a column of its Tree"
        )

    __index__ = __float__

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _apply_ufunc(ufunc.__name__, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        if function.__name__ not in _ARRAY_FUNCTIONS:
            _refuse(function.__name__)
        return _ARRAY_FUNCTIONS[function.__name__](*given, **options)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """NumPy calls `x.exp()` for each x in an array of objects."""
        if name not in _FUNCTIONS:
            raise AttributeError(f"a formula has no attribute {name!r}")
        return lambda *others: _apply(name, self, *others)

    def __repr__(self) -> str:
        return f"<a {'condition' if self._is_condition else 'number'} for each pair>"


class Components(np.ndarray):  # type: ignore[type-arg]
    """An array of formulas, such as a velocity. NumPy's own code indexes, sums and multiplies."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _apply_ufunc(ufunc.__name__, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        if function.__name__ in _ARRAY_FUNCTIONS:
            return _ARRAY_FUNCTIONS[function.__name__](*given, **options)
        return _wrapped(super().__array_function__(function, (np.ndarray,), given, options))


def components(formulas: Iterable[Formula]) -> Any:
    return np.array(list(formulas), dtype=object).view(Components)


def as_formula(value: Any) -> Formula:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, Formula):
        return value
    if isinstance(value, (bool, np.bool_)):
        return Formula(_operations.real(float(value)), is_condition=True)
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return Formula(_operations.integer(int(value)), is_never_nan=True)
    if isinstance(value, numbers.Real):
        return Formula(_operations.real(float(value)), is_never_nan=not math.isnan(value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        raise FormulaError("one formula is needed here: reduce the array, as by np.all or np.sum")
    raise FormulaError(f"a formula or a number is needed here, not {value!r}")


def _objects(value: Any) -> Any:
    return np.asarray(value, dtype=object)


def _wrapped(value: Any) -> Any:
    return value.view(Components) if type(value) is np.ndarray and value.dtype == object else value


def _of_formulas(name: str) -> Callable[..., Formula]:
    if name not in _FUNCTIONS:
        _refuse(name)
    return lambda *values: as_formula(_FUNCTIONS[name](*map(as_formula, values)))


def _apply(name: str, *inputs: Any) -> Any:
    return _apply_ufunc(name, "__call__", inputs, {})


def _apply_ufunc(name: str, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    if name == "vecdot":
        return np.sum(_apply("multiply", *inputs), axis=options.get("axis", -1))
    if name == "matmul":
        return _wrapped(np.dot(_objects(inputs[0]), _objects(inputs[1])))
    function = _of_formulas(name)
    (out,) = options.pop("out", [None])
    options.pop("dtype", None)
    if options.pop("where", True) is not True:
        raise FormulaError(f"np.{name} takes no `where` in a formula: use np.where")
    if method == "__call__" and not any(isinstance(x, (np.ndarray, list, tuple)) for x in inputs):
        return function(*inputs)
    ufunc = np.frompyfunc(function, len(inputs) if method == "__call__" else 2, 1)
    result = _wrapped(getattr(ufunc, method)(*map(_objects, inputs), **options))
    # An array of plain numbers cannot take formulas, so there `total += term` binds the name anew.
    if out is None or out.dtype != object:
        return result
    out[...] = result
    return _wrapped(out)


def _refuse(name: str) -> NoReturn:
    known = ", ".join(sorted(key for key in {*_FUNCTIONS, *_ARRAY_FUNCTIONS} if "bit" not in key))
    raise FormulaError(f"a formula cannot use np.{name}. It can use {known}")


def _number(name: str, keeps_numbers: bool = False) -> Callable[..., Formula]:
    """`keeps_numbers` if it gives NaN only for NaN."""
    operation = getattr(_operations, name)
    return lambda *values: Formula(
        operation(*(value._native for value in values)),
        is_never_nan=keeps_numbers and all(value._is_never_nan for value in values),
    )


def _test(name: str) -> Callable[..., Formula]:
    operation = getattr(_operations, name)
    return lambda *values: Formula(operation(*(value._native for value in values)), True)


def _truth(value: Formula) -> Formula:
    return value if value._is_condition else as_formula(value != 0)


def _logical(name: str) -> Callable[..., Formula]:
    return lambda *values: _test(name)(*map(_truth, values))


def _bitwise(name: str) -> Callable[..., Formula]:
    def function(*values: Formula) -> Formula:
        if all(value._is_condition for value in values):
            return _of_formulas(name)(*values)
        raise FormulaError(
            "&, |, ^ and ~ take conditions, and bind more tightly than a comparison: write "
            "(a < b) & (c < d). A column of truth values needs `== 1`"
        )

    return function


def _where(test: Formula, yes: Formula, no: Formula) -> Formula:
    test = _truth(test)
    if yes._is_condition and no._is_condition:
        return (test & yes) | (~test & no)
    return _number("select", keeps_numbers=True)(test, yes, no)


def _extreme(name: str, skips_nan: bool) -> Callable[[Formula, Formula], Formula]:
    """The library's gives its second operand if either is NaN. NumPy's give NaN, or the other."""
    plain = _number(name, keeps_numbers=True)

    def function(a: Formula, b: Formula) -> Formula:
        if a._is_condition and b._is_condition:
            return a & b if name == "minimum" else a | b
        if b._is_never_nan and not a._is_never_nan:
            a, b = b, a
        if skips_nan:
            return plain(b, a) if a._is_never_nan else _where(a == a, plain(b, a), b)
        return plain(a, b) if a._is_never_nan else _where(a == a, plain(a, b), a)

    return function


_LOG, _EXP, _SQRT = _number("log"), _number("exp", keeps_numbers=True), _number("sqrt")

# By NumPy's names.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _number(name) for name in "add subtract multiply divide power arctan2".split()},
    **{name: _number(name) for name in "sin cos tan arcsin arccos arctan".split()},
    **{name: _number(name, keeps_numbers=True) for name in ["negative", "absolute"]},
    **{name: _test(name) for name in ["less", "less_equal", "equal"]},
    **{name: _logical(name) for name in ["logical_and", "logical_or", "logical_not"]},
    **{f"bitwise_{name}": _bitwise(f"logical_{name}") for name in ["and", "or", "xor"]},
    "invert": _bitwise("logical_not"),
    "logical_xor": lambda a, b: _truth(a) != _truth(b),
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "not_equal": lambda a, b: ~(a == b),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "where": _where,
    "minimum": _extreme("minimum", skips_nan=False),
    "maximum": _extreme("maximum", skips_nan=False),
    "fmin": _extreme("minimum", skips_nan=True),
    "fmax": _extreme("maximum", skips_nan=True),
    "clip": lambda x, low, high: _apply("minimum", _apply("maximum", x, low), high),
    "sign": lambda x: _where(x == x, (x > 0) - (x < 0), x),
    "heaviside": lambda x, at_zero: _where(x == 0, at_zero, _where(x == x, (x > 0) + 0, x)),
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "fabs": abs,
    "true_divide": lambda a, b: a / b,
    "float_power": lambda a, b: a**b,
    "reciprocal": lambda x: 1 / x,
    "square": lambda x: x * x,
    "sqrt": _SQRT,
    "cbrt": lambda x: _FUNCTIONS["sign"](x) * abs(x) ** (1 / 3),
    "hypot": lambda a, b: _SQRT(a * a + b * b),
    "exp": _EXP,
    "exp2": lambda x: 2**x,
    "log": _LOG,
    "log2": lambda x: _LOG(x) / math.log(2),
    "log10": lambda x: _LOG(x) / math.log(10),
    "cosh": lambda x: (_EXP(x) + _EXP(-x)) / 2,
    # Near 0 these take their series, where the plain forms would cancel. They keep 11 digits.
    "log1p": lambda x: _where(abs(x) < 1e-4, x * (1 - x * (1 / 2 - x / 3)), _LOG(1 + x)),
    "expm1": lambda x: _where(abs(x) < 1e-4, x * (1 + x * (1 / 2 + x / 6)), _EXP(x) - 1),
    "sinh": lambda x: _where(abs(x) < 1e-3, x * (1 + x * x / 6), (_EXP(x) - _EXP(-x)) / 2),
    "tanh": lambda x: _where(abs(x) < 1e-3, x * (1 - x * x / 3), 1 - 2 / (_EXP(2 * x) + 1)),
    **{name: (lambda x: x * (math.pi / 180)) for name in ["radians", "deg2rad"]},
    **{name: (lambda x: x * (180 / math.pi)) for name in ["degrees", "rad2deg"]},
}


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for name, limit in [("maximum", a_min), ("maximum", min), ("minimum", a_max), ("minimum", max)]:
        a = a if limit is None else _apply(name, a, limit)
    return a


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and axis is None and np.ndim(_objects(x)) > 1:
        _refuse("linalg.norm of a matrix")
    sizes, over = abs(_wrapped(_objects(x))), {"axis": axis, "keepdims": keepdims}
    if ord in (math.inf, -math.inf):
        return np.max(sizes, **over) if ord > 0 else np.min(sizes, **over)
    power = 2 if ord is None else ord
    return np.sum(sizes**power, **over) ** (1 / power) if power else np.sum(sizes != 0, **over)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for test, choice in reversed(list(zip(condlist, choicelist))):
        default = _apply("where", test, choice, default)
    return default


def _of_truths(name: str) -> Callable[..., Any]:
    return lambda parts, axis=None: _apply_ufunc(
        name, "reduce", [_apply("logical_or", parts, False)], {"axis": axis}
    )


# NumPy's functions that are no ufuncs.
_ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": lambda test, yes, no: _apply("where", test, yes, no),
    "select": _select,
    "clip": _clip,
    "polyval": lambda p, x: functools.reduce(lambda total, factor: total * x + factor, p),
    "zeros_like": lambda x: _apply("where", False, x, 0),
    "ones_like": lambda x: _apply("where", False, x, 1),
    "stack": lambda parts, axis=0: _wrapped(np.stack(list(map(_objects, parts)), axis)),
    "norm": _norm,
    "all": _of_truths("logical_and"),
    "any": _of_truths("logical_or"),
}
