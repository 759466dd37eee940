"""Running seeds, folds and islands on several cores or on a Dask cluster, through joblib."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from ..primitives.errors import InputError

CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Within this, joblib's work goes to the workers of the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install sxcs with the cluster extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with (
        client,
        parallel_config(backend="dask", n_jobs=-1, wait_for_workers_timeout=CONNECT_SECONDS),
    ):
        yield
