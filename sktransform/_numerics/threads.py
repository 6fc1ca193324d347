"""BLAS threads, which only pay on wide matrices."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def blas_threads_for(n_rows: int, n_columns: int) -> AbstractContextManager:
    """One thread for tall and narrow work, where more spin between calls and slow all else.

    On a busy machine that costs several times the work. Small work never starts them.
    """
    if n_rows * n_columns < 8_000 or n_columns > 100:
        return nullcontext()
    return _controller().limit(limits=1, user_api="blas")
