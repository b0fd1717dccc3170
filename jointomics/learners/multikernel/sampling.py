"""Chains run in rounds until they converge. Each team of chains of each batch is a task of the executor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jointomics.errors import choose, whole_number
from jointomics.learners.multikernel.chains import Batch, Run, State
from jointomics.learners.multikernel.posterior import Goal, Posterior
from jointomics.learners.multikernel.priors import PRIORS, Prior
from jointomics.parallel.executor import Executor

CHAINS, MOST_SWEEPS = 4, 20_000
WARM_UP, SHORTEST_ROUND = 150, 200
DISCARDED_SHARE = 1 / 16


@dataclass(frozen=True)
class Sampling:
    """The checked settings of the sampler."""

    prior: Prior
    chains: int
    most_sweeps: int

    @staticmethod
    def of(prior: str, chains: int, max_iterations: int) -> Sampling:
        limits = whole_number("chains", chains, 1, 256), whole_number("max_iterations", max_iterations, 20)
        return Sampling(choose("prior", prior, PRIORS), *limits)

    @property
    def for_shares(self) -> Goal:
        return Goal(self.chains, 400, 1.01)

    @property
    def for_controls(self) -> Goal:
        """Permuted fits are only a yardstick, and need less precision."""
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
    everything = [_Progress(batch, goal) for batch, goal in zip(batches, goals, strict=True)]
    starts = [0]
    for end in _round_ends(most):
        going = [number for number, progress in enumerate(everything) if not progress.finished]
        if not going:
            break
        chains = [(number, chain) for number in going for chain in range(goals[number].chains)]
        tasks = [(number, states, end - starts[-1], draws) for number in going for states in everything[number].teams()]
        answers = executor.map(_advance, batches, tasks, description=f"Sampling to iteration {end:,}")
        by_chain = [answer for of_task in answers for answer in of_task]
        for (number, chain), (state, run) in zip(chains, by_chain, strict=True):
            everything[number].states[chain] = state
            everything[number].runs[chain].append(run)

        warm_up_rounds = sum(start < DISCARDED_SHARE * end for start in starts)
        if warm_up_rounds < len(starts):
            for number in going:
                everything[number].end_converged_fits(warm_up_rounds, end, last=end == most)
        starts.append(end)
    return [[progress.ended[fit] for fit in sorted(progress.ended)] for progress in everything]


class _Progress:
    """One batch's chains: where they stand, their rounds so far, and the posteriors of the fits that have ended."""

    def __init__(self, batch: Batch, goal: Goal) -> None:
        self.batch, self.goal = batch, goal
        self.states = [batch.start(chain) for chain in range(goal.chains)]
        self.runs: list[list[Run]] = [[] for _ in self.states]
        self.ended: dict[int, Posterior] = {}

    @property
    def finished(self) -> bool:
        return len(self.ended) == len(self.batch.trainings)

    def teams(self) -> list[list[State]]:
        """The states of the chains, in the groups that advance together."""
        size = self.batch.chains_at_once
        return [self.states[first : first + size] for first in range(0, len(self.states), size)]

    def end_converged_fits(self, warm_up_rounds: int, sweeps: int, *, last: bool) -> None:
        kept = [rounds[warm_up_rounds:] for rounds in self.runs]
        for fit in range(len(self.batch.trainings)):
            if fit not in self.ended:
                posterior = Posterior(self.batch, fit, kept, sweeps, self.goal)
                if posterior.converged or last:
                    self.ended[fit] = posterior


def _round_ends(most: int) -> Iterator[int]:
    end = min(WARM_UP, most // 2)
    while end < most:
        yield end
        end += max(SHORTEST_ROUND, end // 3)
    yield most


def _advance(batches: Sequence[Batch], task: tuple[int, list[State], int, int]) -> list[tuple[State, Run]]:
    number, states, sweeps, draws = task
    return batches[number].advance_chains(states, sweeps, draws)
