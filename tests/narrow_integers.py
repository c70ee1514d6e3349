"""Run the library as under NumPy 1 on Windows, where the default integer has 32 bits. Call `install` before importing.

Patching NumPy itself would confuse Numba. So the library's calls are rewritten as it is imported, except those in
compiled functions, whose integers have 64 bits there too.
"""

import ast
import builtins
import sys
from importlib.machinery import PathFinder, SourceFileLoader

import numpy as np

# For each function that may give the default integer, the arguments whose types would override it.
TYPED_BY = {
    **dict.fromkeys(["arange", "append"], slice(None)),
    **dict.fromkeys(["array", "asarray", "ascontiguousarray", "atleast_1d", "repeat", "tile", "sort"], slice(1)),
    **dict.fromkeys(["concatenate", "stack", "column_stack", "unique", "diff", "permutation"], slice(1)),
    **dict.fromkeys(["cumsum", "sum", "prod"], slice(1)),
    **dict.fromkeys(["full", "where"], slice(1, 3)),
    **dict.fromkeys(["indices", "triu_indices"], slice(0)),
}


def is_narrow(value):
    if isinstance(value, list | tuple | range):
        return all(map(is_narrow, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.itemsize < 8
    return isinstance(value, int) and -(2**31) <= value < 2**31


def narrowed(result):
    is_wide = isinstance(result, np.ndarray | np.generic) and result.dtype in (np.int64, np.uint64)
    return result.astype(f"{result.dtype.kind}4") if is_wide else result


def narrow_call(function, /, *arguments, **options):
    name, owner = function.__name__, getattr(function, "__self__", None)
    result = function(*arguments, **options)
    given = (owner, *arguments) if isinstance(owner, np.ndarray) else arguments
    is_named = options.get("dtype") is not None or any(isinstance(each, type | np.dtype | str) for each in arguments)
    if is_named or not is_narrow(given[TYPED_BY[name]]):
        return result
    return tuple(map(narrowed, result)) if name == "triu_indices" else narrowed(result)


class Narrowing(ast.NodeTransformer):
    def visit_FunctionDef(self, node):
        is_compiled = any(word in ast.unparse(each) for each in node.decorator_list for word in ("compiled", "jitable"))
        return node if is_compiled else self.generic_visit(node)

    def visit_Call(self, node):
        self.generic_visit(node)
        if not isinstance(node.func, ast.Attribute):
            return node
        if node.func.attr == "astype" or ast.unparse(node.func.value) == "np":
            for each in [*node.args, *(keyword.value for keyword in node.keywords)]:
                if isinstance(each, ast.Name) and each.id == "int":
                    each.id = "narrow_int"
        if node.func.attr in TYPED_BY:
            node.func, node.args = ast.Name("narrow_call", ast.Load()), [node.func, *node.args]
        return node


class Loader(SourceFileLoader):
    def get_code(self, name):
        """Without the cache of bytecode, which other processes share."""
        tree = Narrowing().visit(ast.parse(self.get_source(name)))
        return compile(ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True)


class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        spec = super().find_spec(name, path, target) if name.startswith("csovo_numba.") else None
        if spec is not None:
            spec.loader = Loader(name, spec.origin)
        return spec


def install():
    builtins.narrow_call, builtins.narrow_int = narrow_call, np.int32
    sys.meta_path.insert(0, Finder)
