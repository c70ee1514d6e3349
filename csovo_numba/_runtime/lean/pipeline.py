"""Numba's compiler, without the work that our functions do not need.

Numba compiles every function as if Python called it: it adds a wrapper, optimises it and makes machine code, and then
does both again inside each caller. Here a callee is only typed and lowered. The *entry*, which is the function that
Python or other people's compiled code calls, gathers its callees and is optimised once. The passes for features that we
do not use, such as closures and array expressions, are left out.

This package leans on Numba's private names. It replaces none of them, so other people's functions compile as ever, and
`compiled` turns to Numba's usual way if anything here raises.
"""

from typing import Any

from numba.core import analysis, bytecode, compiler, funcdesc, interpreter, ir_utils, ssa, typeinfer, types
from numba.core.registry import cpu_target
from numba.core.rewrites import static_binop, static_getitem, static_raise
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import PreLowerStripPhis
from numba.core.types.misc import unliteral
from numba.core.typing import signature as new_signature
from numba.core.utils import pysignature

from .library import Library
from .lowering import CALLEES, Lower, is_written_in_place, python_function

_PACKAGE = __name__.partition(".")[0]
_REWRITES = (static_binop.DetectStaticBinops, static_getitem.RewriteConstGetitems, static_raise.RewriteConstRaises)
_resolved: dict[Any, Any] = {}  # the signatures of Numba's own functions, which it would search for at every use


def compile_entry(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What Numba's compiler would return, for a function that counts no references."""
    cpu_target.target_context.refresh()
    lower = _lower(function, arguments, options, is_entry=True)
    context, description, library = lower.context, lower.fndesc, lower.library
    with ConfigStack().enter(lower.flags), context.push_code_library(library):
        lower.create_cpython_wrapper(lower.flags.release_gil)
    library.exported = (description.llvm_func_name, description.llvm_cpython_wrapper_name)
    library.enable_object_caching()
    entry_point = context.get_executable(library, description, lower.env)
    context.insert_user_function(entry_point, description, [library])
    return compiler.compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=entry_point,
        library=library,
        call_helper=lower.call_helper,
        signature=new_signature(description.restype, *arguments),
        objectmode=False,
        lifted=(),
        fndesc=description,
        environment=lower.env,
        metadata={},
        reload_init=[],
    )


def _lower(function: Any, arguments: tuple[Any, ...], options: dict[str, Any], is_entry: bool) -> Lower:
    options = dict(options)
    attributes = ["optsize"] if options.pop("compact", False) else []
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), options)
    with ConfigStack().enter(flags):
        context = compiler._make_subtarget(cpu_target.target_context, flags)
        code = _read(function, arguments)
        if not (is_entry or flags.forceinline) and analysis.compute_cfg_from_blocks(code.blocks).loops():
            attributes.append("noinline")  # or LLVM would merge all into one function, which takes it longer
        variables, result, calls = _Inferer(context, code).infer(arguments)
        PreLowerStripPhis()._strip_phi_nodes(code)
        description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            code, variables, result, calls, context.mangler, flags.forceinline, False, [flags.get_mangle_string()]
        )
        lower = Lower(context, Library(context.codegen(), function.__qualname__), description, code, attributes)
        with context.push_code_library(lower.library):
            lower.lower()
    description.typemap = description.calltypes = None
    return lower


def _read(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Numba's form of the function, without the branches that these types rule out."""
    identity = bytecode.FunctionIdentity.from_function(function)
    code = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
    analysis.rewrite_semantic_constants(code, arguments)
    analysis.dead_branch_prune(code, arguments)
    for kind in _REWRITES:
        rewrite = kind()
        for label, block in code.blocks.items():
            if rewrite.match(code, block, None, None):
                code.blocks[label] = rewrite.apply()
    ssa.reconstruct_ssa(code)
    code._definitions = ir_utils.build_definitions(code.blocks)
    return code


class _Inferer(typeinfer.TypeInferer):
    """Numba's inference of types, which here also has our callees lowered."""

    def __init__(self, context: Any, code: Any) -> None:
        super().__init__(context.typing_context, code, warnings=None)
        self.target = context.target

    def infer(self, arguments: tuple[Any, ...]) -> Any:
        with self.context.callstack.register(self.target, self, self.func_id, arguments):
            for position, (name, kind) in enumerate(zip(self.func_ir.arg_names, arguments, strict=True)):
                self.seed_argument(name, position, kind)
            self.build_constraint()
            settled = None
            while settled != (state := self.get_state_token()):
                settled = state
                for constraint in self.constraints.constraints:
                    constraint(self)
            return self.unify()

    def resolve_call(self, called: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if not named and (called, arguments) in _resolved:
            return _resolved[called, arguments]
        plain = tuple(map(unliteral, arguments))  # or each constant would make a variant
        if options := isinstance(called, types.Dispatcher) and getattr(called.dispatcher, "lean_options", None):
            folded = called.dispatcher.fold_argument_types(plain, {k: unliteral(v) for k, v in named.items()})[1]
            return _call(called, called.dispatcher.py_func, tuple(folded), options)
        if template := not named and _our_overload(called):
            options = {"fastmath": False, "_nrt": False, **template._jit_options}
            return _call(called, template._overload_func(*plain), plain, options)
        if is_written_in_place(called, plain):
            common = self.context.unify_types(*plain)
            is_cut = python_function(called) is int and isinstance(common, types.Float)
            return new_signature(types.intp if is_cut else common, *[common] * len(plain))
        signature = super().resolve_call(called, arguments, named)
        if signature and not named and _is_fixed(called, signature):
            _resolved[called, arguments] = signature
        return signature


def _call(called: Any, function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The signature of a call to one of our functions."""
    if (called, arguments) not in CALLEES:
        lower = _lower(function, arguments, options, is_entry=False)
        signature = new_signature(lower.fndesc.restype, *arguments).replace(pysig=pysignature(function))
        CALLEES[called, arguments] = signature, lower.fndesc, lower.library
    return CALLEES[called, arguments][0]


def _our_overload(called: Any) -> Any:
    """Numba's template, if the function is ours and has an `@overload`."""
    is_ours = str(getattr(python_function(called), "__module__", "")).startswith(f"{_PACKAGE}.")
    return called.templates[0] if is_ours and hasattr(called.templates[0], "_overload_func") else None


def _is_fixed(called: Any, signature: Any) -> bool:
    """Not if Numba compiled a function for the call, since that depends on the caller's options."""
    if isinstance(called, types.Function):
        return called.get_impl_key(signature) is called.typing_key
    return isinstance(called, types.NumberClass) or not isinstance(called, types.Type)
