"""Each gene's log hazard ratio per SD within one cohort, alone or beside covariates."""

import numpy as np

from jointomics.arrays import Floats
from jointomics.corrections.scaled import Scaled, Scaling
from jointomics.parallel.threads import in_blocks
from jointomics.study.view import Part
from jointomics.survival._cox_kernels import fit_each
from jointomics.survival.cox_model import fit_cox
from jointomics.survival.risk_sets import risk_sets
from jointomics.survival.screen import BLOCK_VALUES, screen_genes


def effects_per_sd(part: Part, covariates: Floats | None = None) -> Floats:
    """(Coefficient, standard error) x genes, NaN without a finite estimate.

    The cohort has an event. ``covariates`` is patients x standardised columns, and is refitted with every gene.
    """
    outcome, standardised = part.outcome, Scaled([part], [Scaling.standardising(part)])
    assert outcome is not None
    if covariates is None:
        screen = screen_genes(standardised.block, standardised.genes, outcome)
        return np.array([screen.coef, screen.se])
    alone, sets = fit_cox(covariates, outcome), risk_sets(outcome)
    ordered = np.ascontiguousarray(covariates[sets.order].T)

    def fit(genes: slice) -> Floats:
        coefs, errors, _ = fit_each(standardised.block(genes).take(sets.order, axis=1), ordered, alone.coef, sets.steps)
        return np.array([coefs[:, -1], errors])

    return np.hstack(in_blocks(fit, standardised.genes, 1 + BLOCK_VALUES // len(part)))
