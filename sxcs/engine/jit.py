"""Compilation of the numba kernels.

numba's cache misses a change to a callee in another file, so kernels call only within their own.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.extending import intrinsic

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def kernel(function: Kernel) -> Kernel:
    try:
        return cast(Kernel, njit(cache=True, error_model="numpy")(function))
    except RuntimeError:  # Nowhere to write the cache.
        return cast(Kernel, njit(error_model="numpy")(function))


def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
