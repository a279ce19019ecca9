"""The kernel that writes the default observation."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from oco_gym.compiled import Array, kernel

Observation = NDArray[np.float32]

# The state is one flat array, since each argument of a kernel costs time: these numbers, the
# domain's centre, each game's gradient bound, and each game's summed gradient.
ROUND, HORIZON, POINT_SCALE, IS_SIMPLEX, OFF_CENTRE, NUMBERS = range(6)


@intrinsic
def _scale_four(typing: Any, source: Any, first: Any, factor: Any, out: Any, at: Any) -> Any:
    """out[at : at + 4] = factor * source[first : first + 4], as vector instructions.

    numba leaves a loop as short as a row unvectorised, and it is then bound by its stores.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        doubles, floats = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.FloatType(), 4)

        def address(which: int, lanes: Any) -> Any:
            array = context.make_array(signature.args[which])(context, builder, arguments[which])
            return builder.bitcast(
                builder.gep(array.data, [arguments[which + 1]]), lanes.as_pointer()
            )

        factors = ir.Constant(doubles, None)
        for lane in range(4):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        scaled = builder.fmul(builder.load(address(0, doubles), align=8), factors)
        builder.store(builder.fptrunc(scaled, floats), address(3, floats), align=4)

    return numba.void(source, first, factor, out, at), generate


@kernel
def _write_row(
    source: Array, first: int, dim: int, factor: float, out: Observation, at: int
) -> None:
    if dim < 4:
        for j in range(dim):
            out[at + j] = factor * source[first + j]
    else:
        for j in range(0, dim - 4, 4):
            _scale_four(source, first + j, factor, out, at + j)
        _scale_four(source, first + dim - 4, factor, out, at + dim - 4)


@kernel
def summarise(gradient: Array, x: Array, state: Array, out: Observation) -> None:
    """Count a round, and write t/T, the gradient, the summed gradient over sqrt(t), the point."""
    games, dim = x.shape
    centre, bound, total = state[NUMBERS:], state[NUMBERS + dim :], state[NUMBERS + dim + games :]
    if state[IS_SIMPLEX]:
        gradient = gradient.copy()
        for i in range(games):
            mean = 0.0
            for j in range(dim):
                mean += gradient[i, j]
            mean /= dim
            for j in range(dim):
                gradient[i, j] -= mean
    if state[OFF_CENTRE]:
        x = x.copy()
        for i in range(games):
            for j in range(dim):
                x[i, j] -= centre[j]
    steps, points, flat = gradient.ravel(), x.ravel(), out.ravel()
    for n in range(steps.size):
        total[n] += steps[n]
    state[ROUND] += 1
    progress, fade = state[ROUND] / state[HORIZON], 1 / math.sqrt(state[ROUND])
    point_scale, root_dim = state[POINT_SCALE], math.sqrt(dim)
    for i in range(games):
        scale, first, at = root_dim / bound[i], i * dim, i * out.shape[1] + 1
        out[i, 0] = progress
        _write_row(steps, first, dim, scale, flat, at)
        _write_row(total, first, dim, scale * fade, flat, at + dim)
        _write_row(points, first, dim, point_scale, flat, at + 2 * dim)
