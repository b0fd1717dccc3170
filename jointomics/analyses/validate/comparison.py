"""Which pair of a selector and a learner does best, and how well does that choice hold up?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.analysis import run_validation
from jointomics.analyses.validate.judging import Judging
from jointomics.analyses.validate.model_options import Candidates, ModelOptions, Signatures, usual_learners
from jointomics.corrections.catalogue import Methods
from jointomics.described import as_list
from jointomics.engine.grid import BEST
from jointomics.engine.plan import Options, StudySource
from jointomics.engine.result import Result
from jointomics.engine.signature_method import NO_SELECTOR
from jointomics.engine.user_metrics import Metrics
from jointomics.learners.catalogue import SELECTORS, Learners, Selectors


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
    **options: Unpack[Options],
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
    candidates, with_covariates, stratify, horizon, metrics, nulls, bootstrap, permutations, **options
        As in ``validate``.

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
    learners: Learners = [*(as_list(learner) or usual_learners()), BEST]
    if isinstance(learner, Mapping):
        learners = {BEST: BEST, **learner}
    result = run_validation(
        study,
        ModelOptions(
            methods=methods if methods is not None and as_list(methods) else "zscore1",
            genes=genes,
            signature=signature,
            candidates=candidates,
            selector=selector if selector is not None and as_list(selector) else [NO_SELECTOR, *SELECTORS],
            learner=learners,
            with_covariates=with_covariates,
            stratify=stratify,
            signatures_beside=True,
        ),
        Judging.of(horizon=horizon, metrics=metrics, bootstrap=bootstrap, permutations=permutations),
        nulls,
        options,
    )
    return replace(result, account=replace(ACCOUNT, command="compare"))
