"""Whether an agent played the centre of the domain throughout."""

from collections.abc import Callable

import numpy as np

from oco_gym.evaluation import Result

#: Shares of the radius; and of the centre's dynamic regret, at the end and on the way there.
_NEAR, _ALIKE_AT_END, _ALIKE_ON_THE_WAY = 0.01, 0.01, 0.05


def never_moved(result: Result, play_centre: Callable[[], Result]) -> bool:
    """Whether every episode ended by the centre, and had the centre's losses all along.

    A result keeps only the last point, and an agent may have come back. The losses tell that, so
    `play_centre` is called, on the same episodes, only for an agent that ended there.
    """
    if result.last_distance.max() > _NEAR:
        return False
    centre = play_centre()
    apart = np.abs(result.loss_curve - centre.loss_curve).mean(axis=0)
    scale = np.abs(centre.dynamic_regret_curve).mean(axis=0)
    # Small steps to and fro can cost far more than the centre's regret.
    if apart[-1] > _ALIKE_ON_THE_WAY * np.abs(centre.regret).mean() + 1e-9 * scale[-1]:
        return False
    return bool(apart[-1] <= _ALIKE_AT_END * scale[-1] and all(apart <= _ALIKE_ON_THE_WAY * scale))
