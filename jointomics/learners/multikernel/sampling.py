"""Chains run in rounds until they converge. Each chain of each batch is a task of the executor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jointomics.errors import choose, whole_number
from jointomics.learners.multikernel.chains import Batch, Run, State
from jointomics.learners.multikernel.posterior import Goal, Posterior
from jointomics.learners.multikernel.priors import PRIORS, Prior
from jointomics.parallel.executor import Executor

CHAINS, MOST_SWEEPS = 4, 20_000
WARM_UP, SHORTEST_ROUND = 150, 500
DISCARDED_SHARE = 1 / 16


@dataclass(frozen=True)
class Sampling:
    """The checked settings of the sampler."""

    prior: Prior
    chains: int
    most_sweeps: int

    @staticmethod
    def of(prior: str, chains: int, max_iterations: int) -> "Sampling":
        limits = whole_number("chains", chains, 1, 256), whole_number("max_iterations", max_iterations, 20)
        return Sampling(choose("prior", prior, PRIORS), *limits)

    @property
    def for_shares(self) -> Goal:
        return Goal(self.chains, 400, 1.01)

    @property
    def for_controls(self) -> Goal:
        return Goal(self.chains, 100, 1.05)

    def for_scores(self, chains: int | None = None) -> Goal:
        return Goal(chains or self.chains, 100, 1.05, summed=True)


def sample(
    batches: Sequence[Batch], goals: Sequence[Goal], most: int, executor: Executor, draws: int = 0
) -> list[list[Posterior]]:
    """The posterior of each fit of each batch, in at most ``most`` sweeps.

    A chain keeps about ``draws`` whole states in each round.
    A fit ends with the first round at which it has converged. Its batch runs on, in the same shape, until
    all have: so no fit's result depends on the outcomes of another, not even in its rounding.
    """
    states = [[batch.start(chain) for chain in range(goal.chains)] for batch, goal in zip(batches, goals, strict=True)]
    runs: list[list[list[Run]]] = [[[] for _ in chains] for chains in states]
    ended: list[dict[int, Posterior]] = [{} for _ in batches]
    starts = [0]
    for end in _round_ends(most):
        going = [number for number, batch in enumerate(batches) if len(ended[number]) < len(batch.trainings)]
        if not going:
            break
        chains = [(number, chain) for number in going for chain in range(goals[number].chains)]
        tasks = [(number, states[number][chain], end - starts[-1], draws) for number, chain in chains]
        answers = executor.map(_advance, batches, tasks, description=f"Sampling to iteration {end:,}")
        for (number, chain), (state, run) in zip(chains, answers, strict=True):
            states[number][chain] = state
            runs[number][chain].append(run)
        first_kept = sum(start < DISCARDED_SHARE * end for start in starts)
        for number in going if first_kept < len(starts) else []:
            kept = [chain[first_kept:] for chain in runs[number]]
            for fit in set(range(len(batches[number].trainings))) - ended[number].keys():
                posterior = Posterior(batches[number], fit, kept, end, goals[number])
                if posterior.converged or end == most:
                    ended[number][fit] = posterior
        starts.append(end)
    return [[fits[fit] for fit in sorted(fits)] for fits in ended]


def _round_ends(most: int) -> Iterator[int]:
    end = min(WARM_UP, most // 2)
    while end < most:
        yield end
        end += max(SHORTEST_ROUND, end // 3)
    yield most


def _advance(batches: Sequence[Batch], task: tuple[int, State, int, int]) -> tuple[State, Run]:
    number, state, sweeps, draws = task
    return batches[number].advance(state, sweeps, draws)
