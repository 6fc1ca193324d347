"""The subsets of a given size, by their numbers, so that they can be listed in pieces."""

from collections.abc import Callable

import numpy as np

from .arrays import Array


def subset_members(n: int, size: int) -> Callable[[Array], list[Array]]:
    """The map from numbers below C(n, size) to the members of those subsets of range(n).

    The subset c₁ < c₂ < … has the number C(c₁, 1) + C(c₂, 2) + …, so the largest member is the
    largest that the number has room for. Member k lies between k − 1 and n − size + k − 1.
    """
    tables = [np.arange(n - size + 1)]  # tables[k − 1][j] = C(j + k − 1, k)
    while len(tables) < size:
        tables.append(np.cumsum(tables[-1]))

    def members(numbers: Array) -> list[Array]:
        found = []
        for k in range(size - 1, 0, -1):
            place = np.searchsorted(tables[k], numbers, side="right") - 1
            numbers = numbers - tables[k][place]
            found.append(place + k)
        return [numbers, *found[::-1]]

    return members
