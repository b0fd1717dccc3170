"""Draws a whole study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.errors import InputError, whole_number
from jointomics.io.atomic import PathLike
from jointomics.parallel.seeds import Seed
from jointomics.simulation.effects import ClinicalEffects, GeneEffects
from jointomics.simulation.expression import Expression, NormalExpression, RealExpression
from jointomics.simulation.follow_up import SCALES, SHAPES, FollowUp
from jointomics.simulation.measurement import Platforms
from jointomics.study.cohort import Cohort
from jointomics.study.study import Study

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
    missing_genes: float = 0.0,
    covariates: int = 0,
    covariate_correlation: float = 0.5,
    covariate_effect: float = 0.3,
    expression: Study | PathLike | None = None,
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
    """
    root = Seed(whole_number("seed", seed, 0, 2**63 - 1))
    root = root.child("simulate", whole_number("replicate", replicate, 0, 2**63 - 1))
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
        }
        source = _borrowed(expression, [option for option, given in changed.items() if given])
    effects = GeneEffects(len(source.genes), true_genes, effect, heterogeneity, root)
    clinical = ClinicalEffects(covariates, covariate_correlation, covariate_effect)
    follow_up, platforms = FollowUp(shape, scale, censoring), Platforms(batch_shift, batch_scale, missing_genes)

    truth = {"gene": source.genes.to_numpy()[effects.genes], "coef": effects.coef}
    drawn = []
    for number, name in enumerate(source.names):
        own = root.child("cohort", name)
        matrix, coef = source.draw(number, own), effects.in_cohort(own)
        gene_risk = (coef[:, None] * source.per_sd(matrix, effects.genes)).sum(axis=0)
        chart = clinical.draw(gene_risk, own)
        risk = gene_risk + clinical.effect * chart.sum(axis=0)
        outcome = follow_up.draw(number, risk, own)
        columns = {"time": outcome.time, "event": outcome.event.astype(np.int64), "true_risk": risk}
        table = pd.DataFrame(columns | dict(zip(clinical.names, chart, strict=True)), matrix.samples, copy=False)
        note = "Simulated outcomes: Weibull shape {:g}, scale {:g}.".format(*follow_up.baseline(number))
        drawn.append(Cohort(name, platforms.measure(matrix, own), table, patient=source.patients(number), note=note))
        if effects.heterogeneity:
            truth[f"coef_{name}"] = coef
    study = Study(drawn, time_unit="years", covariates=clinical.names, truth=pd.DataFrame(truth), inputs=source.inputs)
    if missing_genes:
        _require_shared_genes(study, missing_genes)
    return study


def _borrowed(source: Study | PathLike, conflicting: list[str]) -> RealExpression:
    if conflicting:
        raise InputError(f"expression fixes the cohorts and their genes, so leave out {', '.join(conflicting)}.")
    if isinstance(source, Study):
        return RealExpression(source)
    from jointomics.io.study_file import read_study

    return RealExpression(read_study(source, outcomes=False))


def _require_shared_genes(study: Study, missing_genes: float) -> None:
    try:
        study.shared_genes()
    except InputError as error:
        raise InputError(f"missing_genes={missing_genes:g} leaves no gene that all cohorts have. Lower it.") from error
