"""Single instructions that Numba has no name for.

Loads and stores are unaligned and little-endian. With NUMBA_BOUNDSCHECK=1 they test their bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from indexer.kernels import Array

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_LANES = ir.VectorType(_BYTE, 64)


def address_of(context: Any, builder: Any, array: Any, arguments: Any, kind: Any, size: int) -> Any:
    """Of `size` bytes in the array `arguments[0]`, from `arguments[1]` on."""
    buffer, at = context.make_array(array)(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck:
        for index in (at, builder.add(at, _WORD(size - 1))):
            cgutils.do_boundscheck(context, builder, index, buffer.nitems)
    return builder.bitcast(builder.gep(buffer.data, [at]), kind.as_pointer())


def _load_word(typing_context: object, array: Any, at: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, arguments, _WORD, 8)
        return builder.load(address, align=1, typ=_WORD)

    return types.int64(array, types.int64), generate


def _store_word(typing_context: object, array: Any, at: Any, word: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], address_of(context, builder, array, arguments, _WORD, 8), align=1
        )

    return types.void(array, types.int64, types.int64), generate


def _bytes_between(
    typing_context: object, array: Any, at: Any, low: Any, high: Any
) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def spread(byte: Any) -> Any:
            one = builder.insert_element(_LANES(None), byte, _WORD(0))
            return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, 64)(None))

        address = address_of(context, builder, array, arguments, _LANES, 64)
        above = builder.sub(builder.load(address, align=1, typ=_LANES), spread(arguments[2]))
        span = spread(builder.sub(arguments[3], arguments[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above, span), _WORD)

    return types.int64(array, types.int64, types.uint8, types.uint8), generate


def _trailing_zeros(typing_context: object, word: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _count_ones(typing_context: object, word: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _prefetch(typing_context: object, array: Any, index: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every cache level, as data.
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


def _choose(typing_context: object, condition: Any, yes: Any, no: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


# Eight bytes of a byte array, as a signed integer.
load_word: Callable[[Array, int], int] = intrinsic(_load_word)
store_word: Callable[[Array, int, int], None] = intrinsic(_store_word)
# `bytes_between(array, at, low, high)`: a bit for each of 64 bytes, set if it is `low` to `high`.
bytes_between: Callable[[Array, int, int, int], int] = intrinsic(_bytes_between)
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)  # 64 for 0
count_ones: Callable[[int], int] = intrinsic(_count_ones)
# `yes if condition else no`, which LLVM may not turn into a branch.
choose: Callable[[bool, int, int], int] = intrinsic(_choose)
# `prefetch(array, index)` says that an element will soon be read. It never faults.
prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
