"""The whole analysis against reference/cross_cohort.R (survival, sva and survivalROC)."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE

import jointomics as jo


@pytest.fixture(scope="module")
def result(example):
    return jo.validate(
        example,
        methods=["zscore1", "zscore2", "combat", "combat-joint", "meta"],
        design=["leave-one-out", "leave-two-out", "pairwise"],
        pooled=True,
        nulls=0,
    )


def test_all_sixty_rows_equal_r(result):
    keys = ["design", "method", "train", "test"]
    expected = pd.read_csv(REFERENCE / "breast_metrics.tsv", sep="\t").set_index(keys)
    found = result.metrics.set_index(keys)
    assert len(found) == len(expected) == 60
    np.testing.assert_allclose(found.loc[expected.index, expected.columns], expected, rtol=1e-7)


def test_signatures_equal_r(result):
    expected = pd.read_csv(REFERENCE / "breast_signatures.tsv", sep="\t").set_index(["method", "test"])
    found = result.signatures.query("design == 'leave-one-out'").set_index(["method", "test"])
    found, expected = (table.sort_index(kind="stable") for table in (found, expected))
    assert found.gene.tolist() == expected.gene.tolist()
    np.testing.assert_allclose(found.weight, expected.weight, rtol=1e-7)


def test_what_bends_the_rules_is_labelled(result):
    metrics = result.metrics
    assert metrics.note.str.contains("pooled").tolist() == (metrics.design == "leave-two-out").tolist()
    assert metrics.note.str.contains("test expression").tolist() == (metrics.method == "combat-joint").tolist()
    assert metrics.note.str.contains("test median").tolist() == (metrics.method == "meta").tolist()
