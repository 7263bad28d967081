"""How numba compiles a helper that only kernels call.

Left to itself, it optimises each helper and makes its machine code, and then does both again in every caller.
Nothing runs that first copy, and it takes a quarter of all the time of compiling.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class HelperCompiler(Compiler):
    """numba's usual passes, into a library that is only linked into others."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _LinkedOnly(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Set the code aside for its callers, and emit only the variables that numba writes to."""
        self._finalized = True
        variables = self._get_module_for_linking().global_variables
        self._final_module = binding.parse_assembly(
            "\n".join(str(v) for v in variables if "NumbaEnv" in v.name)
        )
