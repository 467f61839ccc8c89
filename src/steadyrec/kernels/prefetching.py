"""Ask for a table's row before it is needed. Once a table outgrows the cache, waiting for rows is most of the time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ENTRIES_AHEAD = 12
LINE = 16  # float32 cells in a cache line


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, table: Any, row: Any, column: Any) -> Any:
    """In a kernel, `prefetch(table, row, column)` starts loading that cell's cache line. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(table)(context, builder, arguments[0])
        index = [
            context.cast(builder, value, kind, types.intp)
            for value, kind in zip(arguments[1:], (row, column), strict=True)
        ]
        address = builder.bitcast(cgutils.get_item_pointer(context, builder, table, array, index), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        for_reading, keep_near, is_data = flag(0), flag(3), flag(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, keep_near, is_data])
        return context.get_dummy_value()

    return types.void(table, row, column), generate
