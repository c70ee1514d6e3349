"""The programs of a description as C statements, and its constants as C arrays."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ..._runtime.arrays import Array
from ..._runtime.tape import Call
from ..description import Description, Program, View, flattened, mapped
from .library import words_in
from .translation import Translator, parameter_names
from .values import INT, TYPES, Number, Pointer, indexed


class Programs:
    """It names each buffer after the step that first gets it, and after that step's parameter."""

    def __init__(self, description: Description, translator: Translator) -> None:
        self.description = description
        self.translator = translator
        self._names: dict[tuple[str | None, int], str] = {}  # by the program, or None for a constant, and the buffer
        self._calls = {name: list(self._in_c(name, program)) for name, program in description.programs.items()}
        alike = defaultdict(list)
        for calls in self._calls.values():
            for call in calls:
                alike[_signature(call)].append(call.arguments)
        self._functions = {signature: translator.function(signature[0], calls) for signature, calls in alike.items()}

    def body(self, name: str, out: str) -> list[str]:
        """The statements that copy a program's output to `out`, or return -1."""
        program, lines = self.description.programs[name], []
        for call in self._calls[name]:
            if (function := self._functions[_signature(call)]) is not None:
                text = function.called(call.arguments).text
                lines.append(f"if (!{text}) return -1;" if call.is_check else f"{text};")
        output = indexed(self._pointer(name, program.output), (0, Number("k", INT)))
        lines.append(f"for (int k = 0; k < {program.output.shape[1]}; k++) {out}[k] = {output.text};")
        used = set(words_in("\n".join(lines))) - set(program.inputs)
        scratch = [(self._names.get((name, place)), array) for place, array in enumerate(program.scratch)]
        return [f"{TYPES[a.dtype.name]} {own}[{max(a.size, 1)}] = {{0}};" for own, a in scratch if own in used] + lines

    def constants(self, code: str) -> dict[str, Array]:
        """Those that the code uses."""
        used = set(words_in(code))
        named = ((self._names[None, place], array) for place, array in enumerate(self.description.constants))
        return {name: array for name, array in named if name in used}

    def _in_c(self, name: str, program: Program) -> Iterator[Call]:
        self._names |= {(name, view.buffer): own for own, view in program.inputs.items()}
        counts: Counter[tuple[str, bool]] = Counter()
        for call in program.calls:
            for parameter, view in zip(parameter_names(call.step, call.arguments), flattened(call.arguments)):
                if isinstance(view, View) and (key := _key(name, view)) not in self._names:
                    wanted = f"{call.step.__name__}_{parameter}"
                    counts[wanted, view.is_constant] += 1  # programs may use the same names for their scratch
                    self._names[key] = self.translator.name_for(
                        wanted, None if view.is_constant else counts[wanted, False]
                    )
            yield call._replace(arguments=mapped(lambda value: self._pointer(name, value), call.arguments))

    def _pointer(self, program: str, view: Any) -> Any:
        if not isinstance(view, View):
            return view
        name = self._names[_key(program, view)]
        is_const = view.is_constant or name in self.description.programs[program].inputs
        return Pointer(name, view.start, view.dtype, view.shape, is_const)


def _key(program: str, view: View) -> tuple[str | None, int]:
    return None if view.is_constant else program, view.buffer


def _signature(call: Call) -> tuple[Any, ...]:
    def kind(value: Any) -> Any:
        return (value.kind, len(value.shape), value.is_const) if isinstance(value, Pointer) else type(value)

    return call.step, *map(kind, flattened(call.arguments))
