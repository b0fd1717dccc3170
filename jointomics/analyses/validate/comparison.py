"""Which pair of a selector and a learner does best, and how well does that choice hold up?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.analysis import run_validation
from jointomics.analyses.validate.model_options import Candidates, Signatures
from jointomics.corrections.catalogue import Methods
from jointomics.described import as_list
from jointomics.engine.grid import BEST
from jointomics.engine.plan import StudySource
from jointomics.engine.result import Result
from jointomics.engine.signature_method import NO_SELECTOR
from jointomics.engine.user_metrics import Metrics
from jointomics.learners.catalogue import SELECTORS, Learners, Selectors

if TYPE_CHECKING:
    from distributed import Client


def compare(
    study: StudySource,
    *,
    methods: Methods | None = None,
    genes: int | Sequence[int] | None = None,
    signature: Signatures | None = None,
    candidates: Candidates | None = None,
    selector: Selectors | None = None,
    learner: Learners | None = None,
    with_covariates: bool = False,
    stratify: bool = False,
    horizon: float | Sequence[float] | None = None,
    metrics: Metrics | None = None,
    nulls: int = 500,
    bootstrap: int = 500,
    permutations: int = 0,
    design: str | Sequence[str] | None = None,
    train: str | Sequence[str] | None = None,
    test: str | Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    pooled: bool = False,
    shared_genes: str = "most",
    endpoint: str | None = None,
    keep_duplicates: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    progress: bool = True,
) -> Result:
    """Run ``validate`` over a grid of selectors and learners, and on ``best``, which chooses among them.

    The top row of the grid is flattered by having been picked in the test cohorts. The row ``best`` is not.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    methods
        How cohorts are joined; ``zscore1`` by default.
    genes
        How many genes pass the screen, 100 by default.
    signature
        Published signatures to show beside the grid, each as one weighted sum.
    selector
        By default ``none`` and every built-in one.
    learner
        By default every built-in one but ``multikernel``. ``best`` is always added.
    candidates, with_covariates, stratify, horizon, metrics, nulls, bootstrap, permutations
        As in ``validate``.
    design, train, test, folds, repeats, pooled, shared_genes, endpoint, keep_duplicates
        Likewise.
    seed, jobs, scheduler, client, progress
        Likewise.

    Returns
    -------
    Result
        The tables of ``validate``. The table ``best`` has each model's ``inner_c`` in each split, and the ``chosen``.

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.compare("example", genes=10, selector="none", learner=["signature", "ridge"], nulls=0)
    >>> result.metrics.learner.unique().tolist()
    ['signature', 'ridge', 'best']
    """
    if not as_list(methods):
        methods = "zscore1"
    if not as_list(selector):
        selector = [NO_SELECTOR, *SELECTORS]
    learner = {BEST: BEST, **learner} if isinstance(learner, Mapping) else [*as_list(learner), BEST]
    result = run_validation(**locals(), signatures_beside=True)
    return replace(result, account=replace(ACCOUNT, command="compare"))
