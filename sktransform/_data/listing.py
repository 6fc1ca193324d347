"""Names in a message."""

from collections.abc import Iterable
from itertools import islice

#: More would bury what the message says.
MOST_LISTED = 20


def listed(names: Iterable[str]) -> str:
    """The first few, and an ellipsis for any others."""
    first = list(islice(names, MOST_LISTED + 1))
    return ", ".join(first[:MOST_LISTED] + ["…"] * (len(first) > MOST_LISTED))
