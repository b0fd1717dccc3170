"""Where tasks run. The answers, and their order, are the same everywhere."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from jointomics.errors import InputError
from jointomics.parallel.progress import with_progress
from jointomics.parallel.threads import call_alone, in_threads, workers


@dataclass(frozen=True)
class Executor:
    """Local workers, or a Dask cluster given by its ``scheduler`` address or a ``client``."""

    jobs: int | None = None
    scheduler: str | None = None
    client: Any = None
    progress: bool = False

    def __post_init__(self) -> None:
        workers(self.jobs)
        if self.scheduler is not None and self.client is not None:
            raise InputError("Give either a scheduler address or a client, not both.")

    def map[Shared, Task, Answer](
        self,
        function: Callable[[Shared, Task], Answer],
        shared: Shared,
        tasks: Sequence[Task],
        *,
        processes: bool = False,
        description: str = "Working",
    ) -> Iterator[Answer]:
        """Yield ``function(shared, task)`` for each task, in order.

        ``shared`` holds the large data and goes to each worker once; tasks should be small. Ask for
        ``processes`` where seconds of work hold the GIL: they take a second or two to start.
        """
        if self.scheduler is not None or self.client is not None:
            from jointomics.parallel.cluster import on_cluster

            answers = on_cluster(function, shared, tasks, self.scheduler, self.client)
        elif processes and min(workers(self.jobs), len(tasks)) > 1:
            answers = _in_processes(function, shared, tasks, workers(self.jobs))
        else:
            answers = in_threads(partial(function, shared), tasks, self.jobs)
        return with_progress(answers, len(tasks), description) if self.progress else answers


def _in_processes[Shared, Task, Answer](
    function: Callable[[Shared, Task], Answer], shared: Shared, tasks: Sequence[Task], jobs: int
) -> Iterator[Answer]:
    """joblib maps large arrays into the workers' memory instead of copying them."""
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(min(jobs, len(tasks)), return_as="generator")
    try:
        yield from pool(joblib.delayed(call_alone)(function, shared, task) for task in tasks)
    except BrokenExecutor as error:
        raise InputError(
            f"A worker process was lost ({' '.join(str(error).split())[:200]}). If memory ran out, lower jobs."
        ) from error
