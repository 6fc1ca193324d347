"""Many bracketed roots at once."""

from collections.abc import Callable

import numpy as np

from .arrays import Array

#: A difference on the latent scale that changes no probability.
NEGLIGIBLE = 1e-12
#: Convergence is superlinear, and even bisection would be done by then.
MAX_STEPS = 100


def find_roots(
    f: Callable[[Array, Array], Array], a: Array, b: Array, f_a: Array, f_b: Array
) -> Array:
    """Solve f = 0 between each ``a`` and ``b``, where ``f_a`` and ``f_b`` differ in sign.

    ``f(x, which)`` evaluates the problems numbered ``which``, and is on the latent scale. This
    is the regula falsi of Anderson and Björck. SciPy's elementwise ``find_root`` spends several
    times as long on its bookkeeping as these functions take.
    """
    roots = np.where(np.abs(f_a) < np.abs(f_b), a, b)
    which = np.arange(len(a))
    going = (f_a != 0) & (f_b != 0)
    for _ in range(MAX_STEPS):
        if not going.all():
            which, a, b, f_a, f_b = (values[going] for values in (which, a, b, f_a, f_b))
        if len(which) == 0:
            break
        x = b - (b - a) * (f_b / (f_b - f_a))
        f_x = f(x, which)
        roots[which] = x
        going = (np.abs(f_x) > NEGLIGIBLE) & (x != b)
        shrink = 1 - f_x / f_b
        stays = shrink < 1  # x is on the side of b, so a remains the other end
        f_a = np.where(stays, f_a * np.maximum(shrink, 0.5), f_b)
        a, b, f_b = np.where(stays, a, b), x, f_x
    return roots
