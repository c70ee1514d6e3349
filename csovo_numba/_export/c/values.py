"""The values of a translation to C, and their arithmetic, which follows Numba's rules for types.

A value that is known while translating is a plain Python one, and what is computed from such values alone is too.
Any other is a `Number` or a `Pointer`, which holds a C expression. Whole numbers that are divided are never negative.
"""

import ast
import math
import operator
from dataclasses import dataclass
from typing import Any

BOOL, INT, UNSIGNED, SINGLE, DOUBLE, LANES = "bool", "int64", "uint64", "float32", "float64", "lanes"
TYPES = {BOOL: "u8", INT: "i64", UNSIGNED: "u64", SINGLE: "float", DOUBLE: "double", LANES: "lanes"}
TYPES |= {"int8": "i8", "uint8": "u8", "int32": "int", "uint16": "u16", "uint32": "u32"}

# How tightly an expression binds. C's bitwise operators bind more loosely than Python's, so they get brackets always.
LOOSE, COMPARISON, SUM, PRODUCT, ATOM = range(5)
_OPERATORS: dict[type, tuple[str, int, Any]] = {
    ast.Add: ("+", SUM, operator.add),
    ast.Sub: ("-", SUM, operator.sub),
    ast.Mult: ("*", PRODUCT, operator.mul),
    ast.Div: ("/", PRODUCT, operator.truediv),
    ast.FloorDiv: ("/", PRODUCT, operator.floordiv),
    ast.Mod: ("%", PRODUCT, operator.mod),
    ast.Pow: ("", ATOM, operator.pow),  # only of known values
    ast.BitAnd: ("&", LOOSE, operator.and_),
    ast.BitOr: ("|", LOOSE, operator.or_),
    ast.BitXor: ("^", LOOSE, operator.xor),
    ast.RShift: (">>", LOOSE, operator.rshift),
    ast.Lt: ("<", COMPARISON, operator.lt),
    ast.LtE: ("<=", COMPARISON, operator.le),
    ast.Gt: (">", COMPARISON, operator.gt),
    ast.GtE: (">=", COMPARISON, operator.ge),
    ast.Eq: ("==", COMPARISON, operator.eq),
    ast.NotEq: ("!=", COMPARISON, operator.ne),
}
_NEUTRAL = {ast.Add: 0, ast.Sub: 0, ast.Mult: 1}


@dataclass(frozen=True)
class Number:
    text: str
    kind: str
    binding: int = ATOM


@dataclass(frozen=True)
class Pointer:
    """A C-ordered array."""

    name: str
    start: Any  # a whole number, known or not; and so is each length
    kind: str
    shape: tuple[Any, ...]
    is_const: bool

    @property
    def text(self) -> str:
        return self.name if self.start == 0 else f"{self.name} + {within(self.start, SUM)}"

    def declared(self, name: str) -> str:
        return f"{'const ' * self.is_const}{TYPES[self.kind]} *{'restrict ' * self.is_const}{name}"


class Named(int):
    """A module's constant, which keeps its name in C."""

    name: str


def is_known(value: Any) -> bool:
    return not isinstance(value, Number | Pointer)


def as_number(value: Any) -> Number:
    if isinstance(value, Number):
        return value
    if isinstance(value, Named):
        return Number(value.name, INT)
    if isinstance(value, float):
        return Number(float_text(value), DOUBLE, ATOM if value >= 0 else SUM)
    return Number(str(int(value)), BOOL if isinstance(value, bool) else INT, ATOM if value >= 0 else SUM)


def float_text(value: float) -> str:
    return repr(value) if math.isfinite(value) else "NAN" if value != value else f"{'-' * (value < 0)}INFINITY"


def within(value: Any, binding: int) -> str:
    """The expression, in brackets if it binds more loosely than that."""
    number = as_number(value)
    return number.text if number.binding >= binding else f"({number.text})"


def widest(*values: Any) -> str:
    """The type in which Numba combines these."""
    kinds = {as_number(value).kind for value in values}
    if len(kinds) == 1 and kinds <= {BOOL, SINGLE, UNSIGNED}:
        return kinds.pop()
    if LANES in kinds:
        return LANES
    return DOUBLE if kinds & {SINGLE, DOUBLE} else UNSIGNED if UNSIGNED in kinds else INT


def cast(value: Any, kind: str) -> Any:
    number = as_number(value)
    if number.kind == kind:
        return value
    if kind == UNSIGNED and is_known(value):
        return Number(f"{number.text}u", kind) if not isinstance(value, Named) else Number(number.text, kind)
    if kind == SINGLE and is_known(value) and math.isfinite(value):
        return Number(f"{float(value)!r}f", kind, number.binding)
    if kind == LANES:
        return Number(f"lanes_filled({within(cast(value, SINGLE), LOOSE)})", LANES)
    return Number(f"({TYPES[kind]}){within(number, ATOM)}", kind)


def apply(operation: type, left: Any, right: Any) -> Any:
    """One of the operators of `ast`."""
    symbol, binding, compute = _OPERATORS[operation]
    if is_known(left) and is_known(right):
        return compute(left, right)
    kind, sides = widest(left, right), (left, right)
    if kind == LANES:
        return call(f"lanes_{compute.__name__}", LANES, *(cast(side, LANES) for side in sides))
    if kind == BOOL and symbol in "&|":
        return logical(symbol == "|", left, right)
    if kind in (INT, UNSIGNED) and operation in _NEUTRAL:
        if right == _NEUTRAL[operation] or (left == _NEUTRAL[operation] and operation is not ast.Sub):
            return left if is_known(right) else right
        if operation is ast.Mult and 0 in sides:
            return 0
    if operation is ast.Div and kind != SINGLE:
        kind = DOUBLE
    if binding in (SUM, PRODUCT):  # C would reckon in a narrower type
        kinds = [as_number(side).kind for side in sides]
        if kind not in kinds or (kind == INT and "uint32" in kinds):
            left, right = (left, cast(right, kind)) if kinds[1] in (SINGLE, "uint32") else (cast(left, kind), right)
    first, second = {LOOSE: (ATOM, ATOM), COMPARISON: (SUM, SUM)}.get(binding, (binding, binding + 1))
    text = f"{within(left, first)} {symbol} {within(right, second)}"
    return Number(text, BOOL if binding == COMPARISON else kind, binding)


def logical(is_or: bool, left: Any, right: Any) -> Any:
    for side, other in ((left, right), (right, left)):
        if is_known(side):
            return is_or if bool(side) == is_or else other
    return Number(f"{within(left, COMPARISON)} {'||' if is_or else '&&'} {within(right, COMPARISON)}", BOOL, LOOSE)


def chosen(condition: Any, yes: Any, no: Any) -> Number:
    text = f"{within(condition, COMPARISON)} ? {within(yes, COMPARISON)} : {within(no, COMPARISON)}"
    return Number(text, widest(yes, no), LOOSE)


def call(name: str, kind: str, *arguments: Any) -> Number:
    texts = [each.text if isinstance(each, Pointer) else as_number(each).text for each in arguments]
    return Number(f"{name}({', '.join(texts)})", kind)


def smaller(left: Any, right: Any) -> Any:
    return min(left, right) if is_known(left) and is_known(right) else call("MIN", widest(left, right), left, right)


def larger(left: Any, right: Any) -> Any:
    return max(left, right) if is_known(left) and is_known(right) else call("MAX", widest(left, right), left, right)


def size_of(shape: tuple[Any, ...]) -> Any:
    size = 1
    for length in shape:
        size = apply(ast.Mult, size, length)
    return size


def indexed(array: Pointer, indices: tuple[Any, ...]) -> Number | Pointer:
    """Only the last index may be a slice, and only a known one may be negative."""
    start, shape = array.start, array.shape
    for index in indices:
        length, shape = shape[0], shape[1:]
        first = (index.start or 0) if isinstance(index, slice) else index
        if is_known(first) and first < 0:
            first = apply(ast.Sub, length, -first)
        start = apply(ast.Add, start, apply(ast.Mult, first, size_of(shape)))
        if isinstance(index, slice):
            shape = (apply(ast.Sub, length if index.stop is None else smaller(index.stop, length), first), *shape)
    if shape:
        return Pointer(array.name, start, array.kind, shape, array.is_const)
    return Number(f"{array.name}[{as_number(start).text}]", array.kind)
