"""A hint to the processor that a kernel will soon read an element."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def _prefetch(typing_context: object, array: Any, index: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every cache level, as data.
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


# `prefetch(array, index)` never faults, whatever the index.
prefetch: Any = intrinsic(_prefetch)
