"""The executor's tasks on a Dask cluster."""

import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from functools import partial
from typing import Any

from jointomics.errors import InputError
from jointomics.parallel.threads import call_alone

CONNECT_SECONDS = 10


def on_cluster[Answer](
    function: Callable[[Any, Any], Answer], shared: Any, tasks: Sequence[Any], scheduler: str | None, client: Any
) -> Iterator[Answer]:
    with nullcontext(client) if scheduler is None else _connect(scheduler) as cluster:
        from distributed import KilledWorker

        try:
            yield from _answers(cluster, function, shared, tasks)
        except Exception as error:
            # A lost scheduler shows as any of several errors, according to the call that notices it.
            scheduler_lost = cluster.status != "running" or isinstance(error, CancelledError | ConnectionError)
            if not (scheduler_lost or isinstance(error, KilledWorker) or _caused_by_closed_connection(error)):
                raise
            raise InputError(
                "The cluster lost its scheduler, or a task killed every worker that tried it. See the cluster's "
                "logs: workers may lack memory, or the same jointomics."
            ) from error


def _caused_by_closed_connection(error: Exception) -> bool:
    from distributed.comm import CommClosedError

    return isinstance(error, CommClosedError) or isinstance(error.__cause__, CommClosedError)


def _answers[Answer](
    cluster: Any, function: Callable[[Any, Any], Answer], shared: Any, tasks: Sequence[Any]
) -> Iterator[Answer]:
    if not cluster.nthreads():
        logging.getLogger("jointomics").warning("The cluster has no worker yet. Waiting for one.")
    name = f"jointomics-{uuid.uuid4().hex}"
    # A task rather than scattered data: the scheduler can then restore it when a worker dies.
    data = cluster.submit(partial(_identity, shared), key=f"{name}-data")
    futures = [
        cluster.submit(partial(_run, function, task), data, key=f"{name}-{number}", priority=-number)
        for number, task in enumerate(tasks)
    ]
    try:
        for future in futures:
            yield future.result()
    finally:
        if cluster.status == "running":
            cluster.cancel([*futures, data])


def _identity(value: Any) -> Any:
    return value


def _run[Answer](function: Callable[[Any, Any], Answer], task: Any, shared: Any) -> Answer:
    return call_alone(function, shared, task)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install it with: pip install distributed") from error

    class TidyClient(Client):
        """Dask leaves a failed client to the garbage collector, whose closing of it can block the next connection."""

        def start(self, **options: Any) -> None:
            try:
                super().start(**options)
            except BaseException:
                self.close()
                raise

    try:
        return TidyClient(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Check the address, or leave it out "
            "to run on this machine."
        ) from error
