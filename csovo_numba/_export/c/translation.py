"""Steps, translated from their Python source into C functions, so that each rule is written only once.

A step is translated for the arguments that it is called with. What is known of them, such as a length or a None, is
worked in, and the branches that it rules out are left out. An array is a pointer, and a tuple is its members.

So steps keep to a plain part of Python: loops, tests, numbers, views of arrays, and calls of such functions or of
those in `library`. A variable is first set in a block that holds all its uses, to a value of its widest type.
"""

import ast
import builtins
import inspect
import re
import textwrap
from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, reduce
from itertools import takewhile
from typing import Any, NamedTuple

from ..description import flattened, is_group, mapped
from . import values
from .library import DEFINITIONS, FUNCTIONS, words_in
from .text import wrapped
from .values import ATOM, BOOL, INT, LOOSE, TYPES, UNSIGNED, Named, Number, Pointer, apply, as_number, is_known, within

_DECLARATION = re.compile(r"( *)(?:const )?\w+ \*?(?:restrict )?(\w+) = [^;]*;")
_TAKEN = "auto char const default do double extern float int long register short signed static switch union void"
_TAKEN += " exp floor log fabs gamma y0 y1 yn j0 j1 jn near far small"  # in some `math.h`


class Function(NamedTuple):
    name: str
    result: str | None  # its type
    is_passed: list[bool]  # for each of the `_parts` of its arguments

    def called(self, arguments: tuple[Any, ...]) -> Number:
        passed = [part for part, is_passed in zip(_parts(arguments), self.is_passed) if is_passed]
        return values.call(self.name, self.result or INT, *passed)


class Translator:
    """It gathers the functions of one C file."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.definitions = dict(DEFINITIONS)
        self._taken = {*taken, *_TAKEN.split(), *DEFINITIONS}
        self._names: dict[Any, str] = {}

    def name_for(self, wanted: str, thing: Any = None) -> str:
        """A name that nothing else has. The same `thing` gets the same one again."""
        if thing is None or (wanted, thing) not in self._names:
            name, number = wanted.lstrip("_"), 1
            while name in self._taken:
                number += 1
                name = f"{wanted.lstrip('_')}_{number}"
            self._taken.add(name)
            self._names[wanted, thing] = name
        return self._names[wanted, thing]

    def named(self, name: str, value: int) -> Named:
        constant = Named(value)
        constant.name = self.name_for(name, value)
        self.definitions.setdefault(constant.name, f"enum {{ {constant.name} = {value} }};")
        return constant

    def function(self, step: Any, calls: list[tuple[Any, ...]]) -> Function | None:
        """One function for all these calls of a step, whose arguments have the same types. None if it does nothing."""
        source, tree = _parsed(step)
        arguments = [mapped(_shared, *each) for each in zip(*calls)]
        names = [parameter.arg for parameter in tree.args.args]
        body = _Body(self, source, tree)
        self._taken.update(names, body.n_stores)  # so that no variable hides a function that it calls
        for name, argument in zip(names, arguments, strict=True):
            body.scope[name] = _as_parameter(name, as_number(argument) if body.n_stores[name] else argument)
        parts = _parts(tuple(body.scope[name] for name in names))
        lines = _without_unused(body.block(tree.body))
        if not lines:
            return None
        used = set(words_in("\n".join(lines)))
        is_passed = [not is_known(part) and part.text in used for part in parts]
        parameters = [_declared(part.text, part) for part, passed in zip(parts, is_passed) if passed]
        rest = "\n".join([f"({', '.join(parameters) or 'void'}) {{", *lines, "}"])
        name = self.name_for(source.__name__, rest)
        about = f"/* {source.__doc__.splitlines()[0].replace('`', '')} */\n" if source.__doc__ else ""
        result = TYPES[body.result] if body.result else "void"
        self.definitions[name] = wrapped(f"{about}static inline {result} {name}{rest}")
        return Function(name, body.result, is_passed)


def parameter_names(step: Any, arguments: tuple[Any, ...]) -> list[str]:
    """What a step calls each of its arguments, once they are flattened."""
    given = zip(_parsed(step)[1].args.args, arguments)
    return [name for parameter, argument in given for name in _member_names(parameter.arg, argument)]


def _member_names(name: str, value: Any) -> Iterator[str]:
    if not is_group(value):
        yield name
        return
    for field, member in zip(getattr(value, "_fields", range(len(value))), value):
        yield from _member_names(f"{name}_{field}", member)


@cache
def _parsed(step: Any) -> tuple[Any, ast.FunctionDef]:
    source = getattr(step, "py_func", step)
    tree = ast.parse(textwrap.dedent(inspect.getsource(source))).body[0]
    assert isinstance(tree, ast.FunctionDef)
    if ast.get_docstring(tree):
        tree.body = tree.body[1:]
    return source, tree


def _shared(first: Any, *others: Any) -> Any:
    """What several arguments have in common. Floats are passed even if they are known."""
    if isinstance(first, Pointer):
        return replace(first, shape=mapped(_shared, first.shape, *(other.shape for other in others)))
    is_same = not isinstance(first, float) and all(other == first for other in others)
    return first if is_same else as_number(first)


def _as_parameter(name: str, argument: Any) -> Any:
    names = _member_names(name, argument)

    def renamed(value: Any) -> Any:
        own = _local(next(names))
        if isinstance(value, Pointer):
            shape = [n if is_known(n) else Number(_length_name(own, axis), INT) for axis, n in enumerate(value.shape)]
            return replace(value, name=own, start=0, shape=tuple(shape))
        return value if is_known(value) else Number(own, value.kind)

    return mapped(renamed, argument)


def _parts(arguments: tuple[Any, ...]) -> list[Any]:
    """All that might be passed: each number, and each array with its lengths."""
    return [part for each in flattened(arguments) for part in (each, *getattr(each, "shape", ()))]


def _local(name: str) -> str:
    return f"{name}_" if name in _TAKEN.split() else name


def _length_name(array: str, axis: int) -> str:
    return f"{array}_{('length', 'width', 'depth')[axis]}"


def _declared(name: str, value: Number | Pointer) -> str:
    return value.declared(name) if isinstance(value, Pointer) else f"{TYPES[value.kind]} {name}"


def _without_unused(lines: list[str]) -> list[str]:
    """Without variables that are never read, and without the blocks that this leaves empty."""
    while True:
        kept = [line for at, line in enumerate(lines) if not _is_unused(line, lines[at + 1 :])]
        text = re.sub(r"(?m)^ *(for|if) .*\{\n *\}(\n|\Z)", "", "\n".join(kept))
        if text.splitlines() == lines:
            return lines
        lines = text.splitlines()


def _is_unused(line: str, later: list[str]) -> bool:
    if not (found := _DECLARATION.fullmatch(line)):
        return False
    return found[2] not in words_in("\n".join(takewhile(lambda other: other.startswith(found[1]), later)))


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _names(nodes: Iterable[ast.AST], use: type = ast.Store) -> Counter[str]:
    """How often each variable is set, or else read."""
    found = (each for node in nodes for each in ast.walk(node))
    return Counter(each.id for each in found if isinstance(each, ast.Name) and isinstance(each.ctx, use))


class _Body:
    """The translation of one function. A method that is named after a node of `ast` translates such nodes."""

    def __init__(self, translator: Translator, source: Any, tree: ast.FunctionDef) -> None:
        self.translator = translator
        self.source = source
        self.n_stores = _names(tree.body)
        self.scope: ChainMap[str, Any] = ChainMap()
        self.result: str | None = None

    def translated(self, node: ast.AST) -> Any:
        """The lines of a statement, or the value of an expression."""
        return getattr(self, f"_{type(node).__name__}")(node)

    def block(self, nodes: list[ast.stmt], first: Callable[[], list[str]] = list) -> list[str]:
        self.scope = self.scope.new_child()
        lines = first() + self._statements(nodes)
        self.scope = self.scope.parents
        return _indented(lines)

    def _statements(self, nodes: list[ast.stmt]) -> list[str]:
        lines: list[str] = []
        for node in nodes:
            if not (lines and lines[-1].startswith("return")):
                lines += self.translated(node)
        return lines

    # Statements

    def _Raise(self, node: ast.Raise) -> list[str]:
        return []  # for shapes that no tape has

    def _Continue(self, node: ast.Continue) -> list[str]:
        return ["continue;"]

    def _Expr(self, node: ast.Expr) -> list[str]:
        value = self.translated(node.value)
        return [] if value is None else [f"{value.text};"]

    def _Return(self, node: ast.Return) -> list[str]:
        if node.value is None:
            return ["return;"]
        value = as_number(self.translated(node.value))
        self.result = values.widest(value, Number("", self.result or value.kind))
        return [f"return {value.text};"]

    def _If(self, node: ast.If) -> list[str]:
        if is_known(test := self.translated(node.test)):
            return self._statements(node.body if test else node.orelse)
        lines = [f"if ({test.text}) {{", *self.block(node.body)]
        return [*lines, "} else {", *others, "}"] if (others := self.block(node.orelse)) else [*lines, "}"]

    def _While(self, node: ast.While) -> list[str]:
        return [f"while ({self.translated(node.test).text}) {{", *self.block(node.body), "}"]

    def _For(self, node: Any) -> list[str]:
        called = ast.unparse(node.iter.func) if isinstance(node.iter, ast.Call) else None
        if called != "range":
            array = self.translated(node.iter.args[0] if called else node.iter)
            place, item = (node.target.elts[0].id, node.target.elts[1]) if called else (None, node.target)
            index = Number(place or f"{item.id}_place", INT)
            return self._loop(node, index, [array.shape[0]], lambda at: self._set(item, values.indexed(array, (at,))))
        assert not _names([node.iter], ast.Load) & _names(node.body), "C would read the bound again"
        return self._loop(node, Number(node.target.id, INT), self._arguments(node.iter), lambda at: [])

    def _loop(self, node: ast.For, index: Number, bounds: list[Any], first: Callable[[Any], list[str]]) -> list[str]:
        start, stop, step = [*bounds, 1][:3] if len(bounds) > 1 else (0, bounds[0], 1)
        n_turns = len(range(start, stop, step)) if all(map(is_known, (start, stop, step))) else None
        if n_turns == 0:
            return []
        is_once = n_turns == 1 and not any(isinstance(each, ast.Continue) for each in ast.walk(node))

        def begin() -> list[str]:
            self.scope[index.text] = start if is_once else index
            return first(self.scope[index.text])

        body = self.block(node.body, begin)
        if is_once:  # as a loop over the rows is
            return ["{", *body, "}"] if self._clashes(node, index) else [line[4:] for line in body]
        name, onward = index.text, "++" if step == 1 else f" += {as_number(step).text}"
        test = apply(ast.Lt, index, stop).text
        return [f"for (i64 {name} = {as_number(start).text}; {test}; {name}{onward}) {{", *body, "}"]

    def _clashes(self, node: ast.For, index: Number) -> bool:
        """Whether a variable of the loop's own has the name of one elsewhere in the function."""
        inside = _names([node]) - Counter([index.text])
        return any(name not in self.scope and count < self.n_stores[name] for name, count in inside.items())

    def _Assign(self, node: ast.Assign) -> list[str]:
        value = self.translated(node.value)
        return [line for target in node.targets for line in self._set(target, value)]

    def _AugAssign(self, node: ast.AugAssign) -> list[str]:
        place, value = self.translated(node.target), self.translated(node.value)
        result = apply(type(node.op), place, value)
        lines = self._set(node.target, result)
        if not isinstance(result, Number) or result.binding not in (values.SUM, values.PRODUCT):
            return lines
        symbol = result.text.removeprefix(f"{place.text} ")[0]
        is_plain = result.text in (f"{place.text} {symbol} {within(value, binding)}" for binding in (LOOSE, ATOM))
        return [f"{place.text} {symbol}= {as_number(value).text};"] if is_plain else lines

    def _set(self, target: Any, value: Any) -> list[str]:
        if isinstance(target, ast.Tuple):  # in turn, so no value may read an earlier target
            return [line for each, member in zip(target.elts, value) for line in self._set(each, member)]
        if isinstance(target, ast.Subscript) or target.id in self.scope:
            place = self.translated(target)
            if isinstance(target, ast.Name):
                assert values.widest(place, value) == values.widest(place) or is_known(value), f"{target.id} widens"
            return [f"{place.text} = {as_number(value).text};"]
        name, lines = _local(target.id), []
        if isinstance(value, Pointer):
            self.scope[target.id] = own = _as_parameter(target.id, value)
            lengths = [(new, old) for new, old in zip(own.shape, value.shape) if not is_known(old)]
            lines += [f"i64 {new.text} = {old.text};" for new, old in lengths]
            return [*lines, f"{value.declared(name)} = {value.text};"]
        if is_known(value) and self.n_stores[target.id] == 1:
            self.scope[target.id] = value
            return []
        self.scope[target.id] = variable = Number(name, values.widest(value))
        return [f"{_declared(name, variable)} = {as_number(value).text};"]

    # Expressions

    def _Constant(self, node: ast.Constant) -> Any:
        return node.value

    def _Name(self, node: ast.Name) -> Any:
        if node.id in self.scope:
            return self.scope[node.id]
        value = self.source.__globals__[node.id] if node.id in self.source.__globals__ else getattr(builtins, node.id)
        return self.translator.named(node.id, value) if type(value) is int else value

    def _Attribute(self, node: ast.Attribute) -> Any:
        owner = self.translated(node.value)
        if isinstance(owner, Number):  # `view`, which gives a double's bits
            return lambda dtype: values.cast(values.call("bits_of", UNSIGNED, owner), dtype.__name__)
        return values.size_of(owner.shape) if node.attr == "size" else getattr(owner, node.attr)

    def _Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(map(self.translated, node.elts))

    def _Slice(self, node: ast.Slice) -> slice:
        return slice(*(end and self.translated(end) for end in (node.lower, node.upper)))

    def _Subscript(self, node: ast.Subscript) -> Any:
        owner, index = self.translated(node.value), self.translated(node.slice)
        return owner[index] if is_known(owner) else values.indexed(owner, index if is_group(index) else (index,))

    def _BinOp(self, node: ast.BinOp) -> Any:
        return apply(type(node.op), self.translated(node.left), self.translated(node.right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        value, is_minus = self.translated(node.operand), isinstance(node.op, ast.USub)  # else `not`, or `~` of a bool
        if is_known(value):
            return -value if is_minus else not value
        text = f"{'-' if is_minus else '!'}{within(value, ATOM)}"
        return Number(text, value.kind, values.PRODUCT) if is_minus else Number(text, BOOL, values.COMPARISON)

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        is_or, result = isinstance(node.op, ast.Or), self.translated(node.values[0])
        for operand in node.values[1:]:
            if not is_known(result) or bool(result) != is_or:
                result = values.logical(is_or, result, self.translated(operand))
        return result

    def _Compare(self, node: ast.Compare) -> Any:
        operands = [self.translated(each) for each in (node.left, *node.comparators)]
        if isinstance(node.ops[0], ast.Is | ast.IsNot):
            return (operands[0] is operands[1]) == isinstance(node.ops[0], ast.Is)
        tests = [apply(type(test), left, right) for test, left, right in zip(node.ops, operands, operands[1:])]
        return reduce(lambda left, right: values.logical(False, left, right), tests)

    def _IfExp(self, node: ast.IfExp) -> Any:
        if is_known(test := self.translated(node.test)):
            return self.translated(node.body if test else node.orelse)
        return values.chosen(test, self.translated(node.body), self.translated(node.orelse))

    def _arguments(self, node: ast.Call) -> list[Any]:
        starred = (self.translated(a.value) if isinstance(a, ast.Starred) else [self.translated(a)] for a in node.args)
        return [argument for each in starred for argument in each]

    def _Call(self, node: ast.Call) -> Any:
        callee, arguments = self.translated(node.func), tuple(self._arguments(node))
        if isinstance(node.func, ast.Attribute) and node.func.attr == "view":
            return callee(*arguments)
        if callee in FUNCTIONS:
            return FUNCTIONS[callee](*arguments)
        source, tree = _parsed(callee)
        inner = _Body(self.translator, source, tree)
        inner.scope.update(zip((parameter.arg for parameter in tree.args.args), arguments))
        if (result := inner._outright(tree.body)) is not None:
            return result
        function = self.translator.function(callee, [arguments])
        return function and function.called(arguments)

    def _outright(self, nodes: list[ast.stmt]) -> Any:
        """What the function returns, if no C function is needed for that: a known value, or a tuple."""
        if isinstance(nodes[0], ast.If) and is_known(test := self.translated(nodes[0].test)):
            return self._outright([*(nodes[0].body if test else nodes[0].orelse), *nodes[1:], ast.Pass()])
        if isinstance(nodes[0], ast.Return) and nodes[0].value and is_known(value := self.translated(nodes[0].value)):
            return value
        return None
