"""Short float32 vectors that live in registers, for use inside kernels.

A loop over a row of factors keeps its running sums in memory. A `Lanes` value has its length in its type, so
`total += weight * row` becomes a few vector instructions. Nothing here checks bounds, and arrays must be C-contiguous.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from steadyrec.kernels.compiling import FAST_MATH

_FLAGS = tuple(sorted(FAST_MATH))
_INT, _FLOAT = ir.IntType(32), ir.FloatType()


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width, self.in_llvm = width, ir.VectorType(_FLOAT, width)
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.in_llvm)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    """Of the row that the first two arguments, an array and a number, stand for."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(lanes.width))]), lanes.in_llvm.as_pointer())


def _holds_rows(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """`array.reshape(-1, len(width))[row]`. `width` is a tuple, since its length is known when compiling."""
    lanes = Lanes(len(width))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=4)

    return (lanes(array, row, width), build) if _holds_rows(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=4)

    return (types.void(array, row, lanes), build) if _holds_rows(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, lanes.in_llvm])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{lanes.width}f32")
        return builder.call(add_up, [_FLOAT(0), arguments[0]], fastmath=_FLAGS)

    return types.float32(lanes), build


def _define(instruction: str, *operators: Any) -> None:
    """Arithmetic between lanes, or between lanes and a number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = signature.return_type

        def widened(value: Any, kind: Any) -> Any:
            if kind == lanes:
                return value
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(lanes.in_llvm(None), number, _INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INT, lanes.width)(None))

        return getattr(builder, instruction)(*map(widened, arguments, signature.args, strict=True), flags=_FLAGS)

    def result(left: Any, right: Any) -> Lanes | None:
        return next((side for side in (left, right) if isinstance(side, Lanes)), None)

    for each in operators:
        type_callable(each)(lambda _: result)
        for sides in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
            lower_builtin(each, *sides)(build)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
