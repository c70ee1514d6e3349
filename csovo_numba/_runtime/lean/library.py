"""LLVM's part: gathering the callees, and optimising the whole once."""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.runtime import rtsys


class Library(JITCodeLibrary):
    """The instructions of one function. Only that of a function which Python calls is ever finalized."""

    exported: tuple[str, ...] = ()  # the names of such a function and of its wrapper

    @property
    def _has_new_passes(self) -> bool:
        """Before Numba 0.62, LLVM's passes over a module rely on the passes over each function."""
        return hasattr(self._codegen, "_pass_builder")

    def _optimize_functions(self, module: Any) -> None:
        if not self._has_new_passes:
            super()._optimize_functions(module)

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # which counts references
            super().add_linking_library(library)

    def add_callee(self, callee: "Library") -> None:
        self._linking_libraries += [callee, *callee._linking_libraries]

    def _get_module_for_linking(self) -> Any:
        return super()._get_module_for_linking() if self.exported else self._final_module

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self.exported:
                function.linkage = (
                    "internal"  # so it loses the arguments that it does not use, and is dropped if inlined
                )
        if self._has_new_passes:
            builder = self._codegen._pass_builder()
            builder.getModulePassManager().run(self._final_module, builder)
        else:
            super()._optimize_final_module()
