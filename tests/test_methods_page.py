"""The methods page says what the code does and what was measured."""

import pandas as pd

from jointomics.engine.split_means import WIDENING_OVER_COHORTS, WIDENING_OVER_FOLDS
from simulations.claims.__main__ import HERE, METHODS_PAGE
from simulations.claims.frame import markdown

PAGE = METHODS_PAGE.read_text(encoding="utf-8")
RESULTS = {
    file.stem.removeprefix("claims_"): pd.read_csv(file, sep="\t")
    for file in sorted((HERE.parent / "results").glob("claims_*.tsv"))
}


def test_its_tables_are_those_of_the_stored_results():
    assert markdown(RESULTS.items()) in PAGE, "run python -m simulations.claims --page"
    assert all(table.holds.all() for table in RESULTS.values())


def test_its_widening_factors_are_the_codes_and_are_large_enough():
    words = f"by {WIDENING_OVER_COHORTS:g} in the designs that hold out cohorts in turn, and by {WIDENING_OVER_FOLDS:g}"
    assert words in " ".join(PAGE.split())
    needed = RESULTS["validate"].groupby("claim").measured.max()
    assert needed["Widening needed in designs that hold out cohorts"] <= WIDENING_OVER_COHORTS
    assert needed["Widening needed in cv"] <= WIDENING_OVER_FOLDS
