"""Draws a whole study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.errors import InputError, whole_number
from jointomics.io.atomic import PathLike
from jointomics.io.in_memory import Cohort, Study
from jointomics.parallel.seeds import LARGEST_SEED, Seed
from jointomics.preprocess.scale import COUNTS, LOG
from jointomics.simulation.effects import ClinicalEffects, GeneEffects
from jointomics.simulation.expression import Expression, NormalExpression, RealExpression
from jointomics.simulation.follow_up import SCALES, SHAPES, WeibullFollowUp
from jointomics.simulation.measurement import Platforms
from jointomics.study.reading import Reading
from jointomics.study.study import StudyData

SAMPLES, GENES = 100, 1000


def simulate(
    *,
    cohorts: int | None = None,
    samples: int | Sequence[int] = SAMPLES,
    genes: int = GENES,
    correlation: float = 0.0,
    block_size: int | None = None,
    true_genes: int = 6,
    effect: float | Sequence[float] = (0.4, 0.7),
    heterogeneity: float = 0.0,
    shape: float | Sequence[float] = SHAPES,
    scale: float | Sequence[float] = SCALES,
    censoring: float | None = None,
    batch_shift: float = 0.0,
    batch_scale: float = 0.0,
    distortion: float = 0.0,
    confounding: float = 0.0,
    platform: str | Sequence[str] = LOG,
    dispersion: float = 0.05,
    missing_genes: float = 0.0,
    covariates: int = 0,
    covariate_correlation: float = 0.5,
    covariate_effect: float = 0.3,
    expression: StudyData | PathLike | None = None,
    seed: int = 0,
    replicate: int = 0,
) -> Study:
    """Draw cohorts with S(t) = exp(-scale * exp(risk) * t^shape). The defaults are those of Yasrebi (2016).

    Parameters
    ----------
    cohorts, samples, genes
        ``samples`` is one size, or one for each cohort. By default there are as many cohorts as sizes, or 4.
    correlation, block_size
        Between any two genes of a block of consecutive genes. By default all genes form one block.
    true_genes, effect
        So many genes get a log hazard ratio per SD, of a size drawn uniformly from the range ``effect``, or of
        that one size. Half of them, rounded down, are negative.
    heterogeneity
        The SD of each true coefficient between cohorts.
    shape, scale
        One value, or several that the cohorts take in turn.
    censoring
        The expected share of censored patients in each cohort. By default censoring times are uniform from
        the cohort's smallest survival time to 0.9 of its largest.
    batch_shift, batch_scale
        In each cohort, each gene is measured times exp(N(0, batch_scale²)), plus N(0, batch_shift²).
    distortion
        Before that, the gene x is bent into (exp(kx) - 1) / k with k from N(0, distortion²), which keeps its order
        but gives it a floor or a ceiling, as on an array. Counts are not bent.
    confounding
        The SD of the cohorts' mean risk, as a log hazard ratio. The true genes differ between cohorts to match, so
        that batch and biology are confounded.
    platform, dispersion
        ``log`` or ``counts``, or several that the cohorts take in turn. Counts are negative binomial with this
        dispersion, and the gene as measured above is the log2 of their mean over the gene's typical one.
    missing_genes
        The share of genes that each cohort lacks. A true gene that is not measured still acts.
    covariates, covariate_correlation, covariate_effect
        So many standard normal covariates, each with this correlation with the genes' part of the risk, and
        this log hazard ratio of its own.
    expression
        A study, or its path, whose cohorts and expression are kept and given new outcomes.
    seed, replicate
        Each pair is an independent study. A cohort is the same however many others are drawn.

    Returns
    -------
    Study
        In years. ``truth`` has ``gene`` and ``coef`` for the true genes, and under heterogeneity ``coef_COHORT``.
        Each clinical table has ``time``, ``event``, the covariates, and the linear predictor as ``true_risk``.

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.simulate(samples=(50, 80), genes=200, true_genes=2, platform=("counts", "log"))
    >>> [(len(cohort), cohort.reading.scale) for cohort in study], len(study.truth)
    ([(50, 'counts'), (80, 'log')], 2)
    """
    root = Seed(whole_number("seed", seed, 0, LARGEST_SEED))
    root = root.child("simulate", whole_number("replicate", replicate, 0, LARGEST_SEED))
    source: Expression
    if expression is None:
        source = NormalExpression(cohorts, samples, genes, correlation, block_size)
    else:
        changed = {
            "cohorts": cohorts is not None,
            "samples": not np.array_equal(samples, SAMPLES),
            "genes": genes != GENES,
            "correlation": correlation != 0,
            "block_size": block_size is not None,
            "distortion": distortion != 0,
            "confounding": confounding != 0,
            "platform": platform != LOG,
        }
        source = _borrowed(expression, [option for option, given in changed.items() if given])
    effects = GeneEffects(len(source.genes), true_genes, effect, heterogeneity, confounding, root)
    clinical = ClinicalEffects(covariates, covariate_correlation, covariate_effect)
    follow_up = WeibullFollowUp(shape, scale, censoring)
    platforms = Platforms(
        platform=platform,
        batch_shift=batch_shift,
        batch_scale=batch_scale,
        distortion=distortion,
        dispersion=dispersion,
        missing_genes=missing_genes,
        seed=root,
    )

    truth = {"gene": source.genes.to_numpy()[effects.genes], "coef": effects.coef}
    drawn = []
    for number, name in enumerate(source.names):
        cohort_seed = root.child("cohort", name)
        matrix, coef = source.draw(number, cohort_seed), effects.in_cohort(cohort_seed)
        gene_risk = (coef[:, None] * source.per_sd(matrix, effects.genes)).sum(axis=0)
        matrix, gene_risk = effects.confounded(matrix, gene_risk, cohort_seed)
        chart = clinical.draw(gene_risk, cohort_seed)
        risk = gene_risk + clinical.effect * chart.sum(axis=0)
        outcome = follow_up.draw(number, risk, cohort_seed)
        columns = {"time": outcome.time, "event": outcome.event.astype(np.int64), "true_risk": risk}
        table = pd.DataFrame(columns | dict(zip(clinical.names, chart, strict=True)), matrix.samples, copy=False)
        note = "Simulated outcomes: Weibull shape {:g}, scale {:g}.".format(*follow_up.baseline(number))
        measured, counts = platforms.measure(number, matrix, cohort_seed)
        reading = Reading(LOG if counts is None else COUNTS)
        cohort = Cohort.of_checked(name, measured, table, patient=source.patients(number), note=note, reading=reading)
        cohort.counts = counts
        drawn.append(cohort)
        if effects.heterogeneity:
            truth[f"coef_{name}"] = coef
    study = Study.of_checked(
        drawn, time_unit="years", covariates=clinical.names, truth=pd.DataFrame(truth), inputs=source.inputs
    )
    if missing_genes:
        _require_shared_genes(study, missing_genes)
    return study


def _borrowed(source: StudyData | PathLike, conflicting: list[str]) -> RealExpression:
    if conflicting:
        raise InputError(f"expression fixes the cohorts and their genes, so leave out {', '.join(conflicting)}.")
    if isinstance(source, StudyData):
        return RealExpression(source)
    from jointomics.io.study_file import read_study

    return RealExpression(read_study(source, outcomes=False))


def _require_shared_genes(study: Study, missing_genes: float) -> None:
    try:
        study.shared_genes()
    except InputError as error:
        raise InputError(f"missing_genes={missing_genes:g} leaves no gene that all cohorts have. Lower it.") from error
