"""Numba's compiler, without the work that our kernels have no use for.

Numba optimises each helper and makes machine code of it, and then does both again in every function that calls it. It
also compiles a helper anew for each constant that is passed. Here a helper is translated once, as far as LLVM's IR,
and only a whole kernel is optimised and becomes machine code.
"""

from collections.abc import Callable
from functools import cache
from types import BuiltinFunctionType
from typing import Any

from numba import types
from numba.core import codegen, compiler, errors, registry, typed_passes, untyped_passes
from numba.extending import models, register_model

# They serve closures, comprehensions, the fusion of array expressions and `inspect_types`.
_UNUSED_PASSES = (untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites, typed_passes.AnnotateTypes)
_TYPING = registry.cpu_target.typing_context


class _CachedFunction(types.Function):  # type: ignore[misc]
    """An operator or a function of Numba's, which tries its many templates only once for each list of types."""

    @cache  # noqa: B019 - these live as long as the process
    def _resolve(self, context: Any, arguments: tuple[Any, ...], named: tuple[Any, ...]) -> tuple[Any, Any]:
        signature = super().get_call_type(context, arguments, dict(named))
        return signature, self.get_impl_key(signature)

    def get_call_type(self, context: Any, arguments: Any, named: Any) -> Any:
        signature, key = self._resolve(_TYPING, tuple(arguments), tuple(dict(named).items()))
        self._impl_keys[signature.args] = key
        return signature


register_model(_CachedFunction)(models.OpaqueModel)
_cached = cache(lambda function: _CachedFunction(function.templates))


class _CachedTyping:
    """A typing context with those. Inference asks about every call in each of its rounds, and lowering asks again."""

    def __init__(self) -> None:
        self._resolve = cache(lambda callee, given, named: _TYPING.resolve_function_type(callee, given, dict(named)))

    def __getattr__(self, name: str) -> Any:
        return getattr(_TYPING, name)

    def resolve_value_type(self, value: Any) -> Any:
        kind = _TYPING.resolve_value_type(value)
        return _cached(kind) if type(kind) is types.Function else kind

    def resolve_function_type(self, callee: Any, arguments: Any, named: Any) -> Any:
        if isinstance(callee, BuiltinFunctionType):
            callee = self.resolve_value_type(callee)
        return self._resolve(callee, tuple(arguments), tuple(dict(named).items()))


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Simplify lightly, since the whole kernel is optimised later. Numba would do so for declarations too."""
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)


class _HelperLibrary(_Library):
    """One function's simplified IR, for a kernel to link."""

    def finalize(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    library_class: Any = _Library

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        return super().compile_extra(function)

    # CPython maps and unmaps a 16 kB block of frames whenever calls cross the end of one, which Numba's deep calls do
    # all the time. A frame of over half a megabyte gets a block of a whole one, with room for them all.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=1 << 16)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.typingctx = state.targetctx.typing_context = _CachedTyping()
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.flags.no_cfunc_wrapper = True
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]


class _HelperCompiler(KernelCompiler):
    library_class = _HelperLibrary

    def define_pipelines(self) -> list[Any]:
        self.state.flags.no_compile = self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class Helper(registry.CPUDispatcher):  # type: ignore[misc]
    """A function that kernels can call, and Python cannot. It counts no references, so it cannot allocate."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, {}, {"nopython": True, "_nrt": False, **options}, _HelperCompiler)

    def get_call_template(self, arguments: Any, named: Any) -> Any:
        folded = self.fold_argument_types(arguments, named)[1]
        return super().get_call_template(tuple(map(types.unliteral, folded)), {})

    def add_overload(self, compiled: Any) -> None:
        """There is no entry point, so a caller finds the function by its description."""
        if self.targetctx.data_model_manager[compiled.signature.return_type].contains_nrt_meminfo():
            raise errors.TypingError(f"{self.__name__} returns an array, which the kernel would free once too often")
        libraries = dict.fromkeys([compiled.library, *compiled.library._linking_libraries])
        self.targetctx.insert_user_function(compiled.fndesc, compiled.fndesc, libraries)
        self.overloads[compiled.signature.args] = compiled._replace(entry_point=compiled.fndesc)
