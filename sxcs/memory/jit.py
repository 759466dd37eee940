"""Compilation of the numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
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


ONE = np.uint64(1)
