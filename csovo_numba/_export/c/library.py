"""What steps call that has no Python source to translate: Python's and NumPy's functions, and those of `Lanes`."""

import ast
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..._runtime.simd import lanes
from . import values
from .values import DOUBLE, INT, LANES, SINGLE, UNSIGNED, Number, Pointer, apply, call, cast


def _place(array: Pointer, index: Any) -> Any:
    return values.indexed(array, (index if len(array.shape) == 2 else slice(index, None),))


def _of_lanes(name: str, kind: str = LANES) -> Callable[..., Number]:
    return lambda *arguments: call(f"lanes_{name}", kind, *(cast(each, LANES) for each in arguments))


def _absolute(value: Number) -> Number:
    return call("fabsf" if value.kind == SINGLE else "fabs", value.kind, value)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    len: lambda array: array.shape[0],
    isinstance: isinstance,
    abs: _absolute,
    min: values.smaller,
    max: values.larger,
    int: partial(cast, kind=INT),
    **{getattr(np, kind): partial(cast, kind=kind) for kind in (INT, UNSIGNED, SINGLE, DOUBLE)},
    np.add: partial(apply, ast.Add),
    np.multiply: partial(apply, ast.Mult),
    np.floor: partial(call, "floor", DOUBLE),
    math.exp: partial(call, "exp", DOUBLE),
    math.log: partial(call, "log", DOUBLE),
    lanes.prefetch: lambda array, index: None,
    lanes.filled: partial(cast, kind=LANES),
    lanes.load: lambda array, index: call("lanes_load", LANES, _place(array, index)),
    lanes.store: lambda array, index, value: call("lanes_store", LANES, _place(array, index), value),
    lanes.total: _of_lanes("total", SINGLE),
    **{
        function: _of_lanes(function.__name__)
        for function in (lanes.multiply_add, lanes.absolute, lanes.root, lanes.floor, lanes.larger, lanes.power_of_two)
    },
}

_FOR_EACH_LANE = [  # a function's name, its parameters, and what it gives in lane i
    ("filled", "float value", "value"),
    ("load", "const float *values", "values[i]"),
    ("add", "lanes a, lanes b", "a.at[i] + b.at[i]"),
    ("sub", "lanes a, lanes b", "a.at[i] - b.at[i]"),
    ("mul", "lanes a, lanes b", "a.at[i] * b.at[i]"),
    ("larger", "lanes a, lanes b", "b.at[i] < a.at[i] ? a.at[i] : b.at[i]"),
    ("multiply_add", "lanes a, lanes b, lanes c", "MULTIPLY_ADD(a.at[i], b.at[i], c.at[i])"),
    ("absolute", "lanes a", "fabsf(a.at[i])"),
    ("root", "lanes a", "sqrtf(a.at[i])"),
    ("floor", "lanes a", "floorf(a.at[i])"),
    ("power_of_two", "lanes a", "two_to_the((int)a.at[i])"),
]

# Each uses only those before it.
DEFINITIONS = {
    "i8": "typedef signed char i8;",
    "u8": "typedef unsigned char u8;",
    "u16": "typedef unsigned short u16;",
    "u32": "typedef unsigned int u32;\ntypedef char an_int_must_have_32_bits[sizeof(u32) == 4 ? 1 : -1];",
    "i64": "typedef long long i64;",
    "u64": "typedef unsigned long long u64;",
    "MIN": "#define MIN(a, b) ((b) < (a) ? (b) : (a))",
    "MAX": "#define MAX(a, b) ((b) > (a) ? (b) : (a))",
    "MULTIPLY_ADD": """\
#if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define MULTIPLY_ADD(a, b, c) fmaf(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif""",
    "bits_of": """\
static inline u64 bits_of(double value) {
    union { double value; u64 bits; } both = {value};
    return both.bits;
}""",
    "two_to_the": """\
static inline float two_to_the(int power) {
    union { u32 bits; float value; } both = {(u32)(power + 127) << 23};
    return both.value;
}""",
    "lanes": f"""\
/* Floats that are worked on side by side, which a compiler can turn into vector instructions. */
typedef struct {{ float at[{lanes.LANES}]; }} lanes;
#if defined(__GNUC__) && __GNUC__ >= 8 /* it would keep them in memory */
#define EACH_LANE _Pragma("GCC unroll {lanes.LANES}") for (int i = 0; i < {lanes.LANES}; i++)
#else
#define EACH_LANE for (int i = 0; i < {lanes.LANES}; i++)
#endif""",
    **{
        f"lanes_{name}": f"static inline lanes lanes_{name}({parameters}) {{\n"
        f"    lanes out;\n    EACH_LANE out.at[i] = {value};\n    return out;\n}}"
        for name, parameters, value in _FOR_EACH_LANE
    },
    "lanes_store": "static inline void lanes_store(float *values, lanes a) {\n    EACH_LANE values[i] = a.at[i];\n}",
    "lanes_total": f"""\
static inline float lanes_total(lanes a) {{
    for (int half = {lanes.LANES // 2}; half; half /= 2)
        for (int i = 0; i < half; i++) a.at[i] += a.at[i + half];
    return a.at[0];
}}""",
}


def words_in(code: str) -> list[str]:
    """Its names and keywords, outside comments and strings."""
    return re.findall(r"[A-Za-z_]\w*", re.sub(r'/\*.*?\*/|"[^"]*"', "", code, flags=re.DOTALL))


def needed(definitions: dict[str, str], code: str) -> list[str]:
    """Those that the code uses, in their order. A compiler would warn of any other."""
    used, found = set(words_in(code)), []
    for name, text in reversed(definitions.items()):
        if name in used:
            found.append(text)
            used.update(words_in(text))
    return found[::-1]
