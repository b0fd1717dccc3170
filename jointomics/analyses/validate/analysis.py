"""Does a model built on some cohorts hold up in another?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.judging import Judging
from jointomics.analyses.validate.model_options import Candidates, ModelOptions, Signatures
from jointomics.analyses.validate.saved import SavedSignature
from jointomics.corrections.catalogue import Methods
from jointomics.described import as_list
from jointomics.engine.clinical_cox import CLINICAL, ClinicalCox
from jointomics.engine.cross_fitting import Published
from jointomics.engine.gene_weights import DEFAULT_METHODS
from jointomics.engine.grid import BEST
from jointomics.engine.plan import Options, Plan, StudySource
from jointomics.engine.protocol import Best
from jointomics.engine.result import Result
from jointomics.engine.user_metrics import Metrics
from jointomics.errors import whole_number
from jointomics.learners.catalogue import Learners, Selectors

if TYPE_CHECKING:
    from distributed import Client


def validate(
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
    """Build models on training patients, and judge their scores and risks on patients they have never seen.

    There is a model for each method, selector, learner, and size or signature. Wherever an option takes several
    objects, a mapping names their rows.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    methods
        How cohorts are joined: names as in ``--help``, or scikit-learn transformers. By default ``zscore1``,
        ``zscore2``, ``combat`` and ``meta``. A study with covariates gets ``clinical`` as well.
    genes
        How many genes pass the screen, 100 by default; or several sizes to compare.
    signature
        Published signatures to test instead: a file, a table with ``gene`` and ``weight``, or a mapping
        from names to gene lists (whose weights are learned on the training side) or to weights by gene.
        A signature from ``fit`` is applied as it is, except in the cohorts that it was trained on.
    candidates
        A list of genes, or a file of them. Only these are screened.
    selector
        What narrows the screened genes: names as in ``--help``, ``none`` (the default), or scikit-learn selectors.
    learner
        What learns from the genes: names as in ``--help``, or scikit-survival estimators. The default is
        ``signature``, their weighted sum. ``best`` chooses among the other models on training patients alone.
    with_covariates
        Join each gene score and the study's covariates in one Cox model, whose linear predictor is the score.
    stratify
        Screen genes within each training cohort.
    horizon
        The times of the AUCs and absolute risks. By default the mean observed time: of each test set in
        ``metrics``, and of the whole study in ``summary``.
    metrics
        Further measures, each a function of ``(score, time, event)``.
    nulls
        The number of random signatures to compare with.
    bootstrap
        Resamples of the test patients. With 0 there are no intervals for the AUCs and C, and no summary.
    permutations
        How often to fit everything again on shuffled outcomes, for an exact test: 0, or at least 20.
    design
        One or more of ``leave-one-out`` (the default), ``leave-two-out``, ``pairwise`` and ``cv`` (the default for
        a single cohort).
    train, test
        Fit once on the cohorts ``train``, and test each other one on its own; or hold out only the cohorts ``test``.
    folds, repeats
        Of the design ``cv``: 5 and 10 by default.
    pooled, shared_genes, endpoint, keep_duplicates, seed, jobs, scheduler, client, progress
        As in ``Options``.

    Returns
    -------
    Result
        With the tables ``metrics``, ``summary``, ``scores``, ``signatures``, ``splits``, ``calibration`` and the
        others that the manual lists. A higher score means higher risk.

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.validate("example", methods="zscore1", horizon=60)
    >>> result.metrics.c_index.round(2).tolist()
    [0.69, 0.65, 0.75]
    """
    return run_validation(**locals())


def run_validation(
    study: StudySource,
    *,
    horizon: float | Sequence[float] | None,
    metrics: Metrics | None,
    nulls: int,
    bootstrap: int,
    permutations: int,
    **arguments: Any,
) -> Result:
    """The further ``arguments`` are those of ``Options`` and of ``ModelOptions``."""
    options = {name: arguments.pop(name) for name in Options.__annotations__}
    if not as_list(arguments["methods"]):
        arguments["methods"] = DEFAULT_METHODS
    wanted = ModelOptions(**arguments)
    nulls = whole_number("nulls", nulls, 0, 100_000)
    judging = Judging.of(horizon=horizon, metrics=metrics, bootstrap=bootstrap, permutations=permutations)

    plan = Plan(study, **options)
    grid, saved = wanted.on(plan)
    study_genes = plan.study.all_genes()
    models = grid.methods(nulls=nulls, study_genes=study_genes)
    applied = [SavedSignature(one, plan, nulls=nulls, study_genes=study_genes) for one in saved]
    skipped = []
    if applied and not models:
        skipped = [name for name in plan.study.names if all(name in one.seen for one in applied)]
    models += applied
    needs_training = grid.with_covariates or wanted.clinical or any(model.needs_training for model in models)
    splits = plan.splits(needs_training=needs_training)
    if plan.study.covariates and (needs_training or splits[0].train):
        models.append(ClinicalCox(skipped=skipped))

    published = [choice for choice in (*grid.choices, *grid.beside) if isinstance(choice, Published)]
    fixed = {one.name for one in saved}
    if not grid.with_covariates and (grid.beside or not any(grid.selectors)):
        fixed |= {one.name for one in published if one.weights is not None}
    tables = judging.tables(plan, splits, models, fixed)
    used = [*(one.signature.model.correction for one in saved), *grid.corrections]
    corrections = list({correction.name: correction for correction in used}.values())
    colours = {CLINICAL: ClinicalCox.colour, BEST: Best.colour}
    return plan.result(
        ACCOUNT,
        {**tables, "splits": plan.splits_table(splits)},
        corrections,
        methods=[correction.name for correction in corrections],
        method_sentences={correction.name: correction.sentence for correction in corrections},
        colours=colours | {correction.name: correction.colour for correction in corrections},
        genes=[choice for choice in grid.choices if isinstance(choice, int)],
        signatures=[one.name for one in (*published, *saved)],
        trained_on={one.saved.name: list(one.seen) for one in applied if one.seen},
        candidates=None if grid.candidates is None else len(grid.candidates),
        selectors={chosen.name: chosen.sentence for chosen in grid.selectors if chosen is not None},
        learners={chosen.name: chosen.sentence for chosen in grid.learners},
        best=grid.best,
        with_covariates=grid.with_covariates,
        stratify=grid.stratify,
        nulls=nulls,
    )
