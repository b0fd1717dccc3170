"""ComBat and limma on matrices with gaps. R's answers are from reference/corrections.R."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from pandas.testing import assert_frame_equal

import jointomics as jo
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat import CombatThenMap
from jointomics.corrections.limma import Limma
from jointomics.corrections.merged import Merged

TABLE = pd.read_csv(REFERENCE / "corrections_linear.tsv.gz", sep="\t")
R = {case: rows.reset_index(drop=True).filter(regex=r"g\d") for case, rows in TABLE.groupby("case")}
SAMPLES = TABLE[:24]
BATCH, COVARIATES, GAPS = SAMPLES.batch, SAMPLES[["group", "age"]], R["gaps"]


@pytest.mark.parametrize(
    ("case", "options", "covariates"),
    [
        ("gaps combat", {}, None),
        ("gaps combat protected", {}, COVARIATES),
        ("gaps combat reference", {"reference": "B"}, COVARIATES),
        ("gaps combat mean only", {"mean_only": True}, None),
        ("gaps combat non-parametric", {"parametric": False}, None),
    ],
)
def test_combat_with_gaps_equals_sva(case, options, covariates):
    assert GAPS.isna().mean(axis=None) > 0.1
    found = jo.ComBat(**options).fit_transform(GAPS, batch=BATCH, covariates=covariates)
    assert_frame_equal(found, R[case], rtol=1e-9)


@pytest.mark.parametrize("case", ["limma", "limma protected", "gaps limma", "gaps limma protected"])
def test_limma_equals_remove_batch_effect(case):
    values, covariates = GAPS if "gaps" in case else R["input"], COVARIATES if "protected" in case else None
    assert_frame_equal(Limma().correct_together(Batches.read(values, BATCH, covariates)), R[case], rtol=1e-11)


@pytest.mark.parametrize("options", [{}, {"parametric": False}, {"mean_only": True}, {"reference": 0}], ids=str)
def test_genes_with_one_value_or_none_in_a_batch_are_corrected_too(options):
    """sva stops at these, and proteomics is full of them."""
    rng = np.random.default_rng(0)
    batch = np.repeat([0, 1, 2], 8)
    values = rng.normal(size=(24, 300)) + 3.0 * (batch == 2)[:, None]
    values[17:, :40] = np.nan
    values[:8, 40:80] = np.nan
    found = jo.ComBat(**options).fit_transform(values, batch=batch)
    np.testing.assert_array_equal(found.isna(), np.isnan(values))
    difference = found.groupby(batch).mean().diff().iloc[2]
    assert abs(difference[:40].mean()) < 0.6
    assert abs(difference[40:80].mean()) < 0.6


def test_a_model_s_combat_is_estimated_without_the_imputed_values():
    rng = np.random.default_rng(0)
    batch = np.repeat(["A", "B"], 20)
    values = pd.DataFrame(rng.normal(8, 1, (40, 30)) + rng.normal(size=(2, 30))[(batch == "B") * 1])
    values = values.mask(rng.random(values.shape) < 0.15).rename(index="s{:02}".format, columns="g{:02}".format)
    view = jo.Study([jo.Cohort(name, values[batch == name]) for name in "AB"]).view()
    found = Merged(CombatThenMap(), view).train.matrix()
    assert np.isfinite(found).all()
    np.testing.assert_allclose(np.where(values.isna(), np.nan, found), jo.ComBat().fit_transform(values, batch=batch))


def test_a_gene_whose_gaps_confound_it_is_unchanged_and_named():
    positive = SAMPLES.group == "pos"
    values = GAPS.assign(
        confounded=R["input"].g001.where(positive == (BATCH == "A")), only_positive=R["input"].g002.where(positive)
    )
    with pytest.warns(jo.DataWarning, match="1 gene with too few values .* 'confounded'"):
        found = jo.ComBat().fit_transform(values, batch=BATCH, covariates=SAMPLES.group)
    pd.testing.assert_series_equal(found.confounded, values.confounded)
    assert (found.only_positive != values.only_positive)[positive].all()
