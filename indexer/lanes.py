"""Sums over a block of 128 integers in a few vector steps, which LLVM does not find by itself.

The integers are unsigned and `width` bytes each, a constant. All 128 are read, however few count.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from indexer.intrinsics import address_of
from indexer.kernels import Array

LANES = 128
_LANE, _WORD = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_LANE, LANES)


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, _, width, _ = signature.args
    kind = ir.VectorType(ir.IntType(8 * width.literal_value), LANES)
    address = address_of(context, builder, array, arguments, kind, LANES * width.literal_value)
    return builder.load(address, align=1, typ=kind)


def _spread(builder: Any, value: Any, lane: Any) -> Any:
    one = builder.insert_element(
        ir.VectorType(lane, LANES)(None), builder.trunc(value, lane), _WORD(0)
    )
    return builder.shuffle_vector(one, one, _VECTOR(None))


def _sum_first(
    typing_context: object, array: Any, at: Any, width: Any, count: Any
) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = _load(context, builder, signature, arguments)
        count = _spread(builder, arguments[3], values.type.element)
        counted = builder.icmp_unsigned("<", values.type(list(range(LANES))), count)
        values = builder.zext(builder.select(counted, values, values.type(None)), _VECTOR)
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_LANE, [_VECTOR]), f"llvm.vector.reduce.add.v{LANES}i32"
        )
        return builder.zext(builder.call(add, [values]), _WORD)

    return types.int64(array, types.int64, width, types.int64), generate


def _find_sum(
    typing_context: object, array: Any, at: Any, width: Any, total: Any
) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = builder.zext(_load(context, builder, signature, arguments), _VECTOR)
        for shift in (1 << bit for bit in range(LANES.bit_length() - 1)):
            earlier = _VECTOR(list(range(LANES - shift, 2 * LANES - shift)))
            sums = builder.add(sums, builder.shuffle_vector(_VECTOR(None), sums, earlier))
        equal = builder.icmp_unsigned("==", sums, _spread(builder, arguments[3], _LANE))
        lane = builder.cttz(builder.bitcast(equal, ir.IntType(LANES)), cgutils.false_bit)
        return builder.trunc(lane, _WORD)

    return types.int64(array, types.int64, width, types.int64), generate


# `sum_first(array, at, width, count)`, for a count of up to 128.
sum_first: Callable[[Array, int, int, int], int] = intrinsic(prefer_literal=True)(_sum_first)
# `find_sum(array, at, width, total)`: the first lane where the running sum is `total`, or 128.
find_sum: Callable[[Array, int, int, int], int] = intrinsic(prefer_literal=True)(_find_sum)
