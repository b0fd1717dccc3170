import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose

import jointomics as jo
from jointomics.clinical.design import FormulaDesign
from jointomics.clinical.formula import Formula, columns_of, evaluate_expression
from jointomics.clinical.level import ClinicalLevel
from jointomics.errors import NotEstimable

NAN = np.nan
TABLE = pd.DataFrame(
    {"a": [1, 4, NAN], "b": [2, 0, 3], "type": ["x", None, "y"], "size cm": [1.0, 2, 3], "t.stage": ["1", "2", "4"]}
)


def view_of(clinical, covariates, sites=None):
    clinical = clinical.set_axis([f"s{i:03}" for i in range(len(clinical))])
    groups = clinical.groupby(np.full(len(clinical), "a") if sites is None else np.asarray(sites))
    cohorts = [jo.Cohort(name, pd.DataFrame({"g1": 0.0}, rows.index), rows) for name, rows in groups]
    return jo.Study.of_checked(cohorts, covariates=covariates).view()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 1", [0, 1, NAN]),
        ("I(-a ** 2 + b / 2)", [0, -16, NAN]),
        ("0 < b <= 2", [1, 0, 0]),
        ("a > 1 or not b > 1", [0, 1, NAN]),
        ("(a > 0) & ~(b == 0)", [1, 0, NAN]),
        ("type != 'x'", [0, NAN, 1]),
        ("type in ('y', '`z`')", [0, NAN, 1]),
        ("b not in [0, 3]", [1, 0, 0]),
        ("clip(`size cm`, 1.5, t.stage)", [1, 2, 3]),
        ("log2(maximum(a, 2))", [1, 2, NAN]),
        ("npi(`size cm`, a, 2)", [4.2, 5.4, NAN]),
        ("b + 9 ** 9 ** 9 ** 9", [np.inf] * 3),
    ],
)
def test_expressions(text, expected):
    assert_allclose(evaluate_expression(text, TABLE), expected)


def test_text_matches_as_categories_do_and_must_be_some_patient_s():
    table = pd.DataFrame({"er": ["Positive", "Negative", None], "stage": ["IV", "non-small", "I"]})
    for text in ("er == 'POS'", "er == '+'", "er != 'negative '", "er in ('pos', 'p')"):
        assert_allclose(evaluate_expression(text, table), [1, 0, NAN])
    assert_allclose(evaluate_expression("stage in ('iv', 'Non small', 'III')", table), [1, 1, 0])
    for text in ("stage == '4'", "stage in ('II', 'III')", "er == 'Positive' and stage != 'Stage IV'"):
        with pytest.raises(jo.InputError, match="no patient has"):
            evaluate_expression(text, table)


def test_columns_of_expressions_and_formulas():
    assert columns_of("a > 10 and `b c` < 1") == ["a", "b c"]
    assert columns_of("C(a):b + fp(t.stage) + `size cm` + a") == ["t.stage", "size cm", "a", "b"]
    assert columns_of("1") == []


@pytest.mark.parametrize(
    "code",
    [
        "open({path!r}, 'w')",
        "I(a + open({path!r}, 'w').write('x'))",
        "{{__import__('pathlib').Path({path!r}).touch()}}",
        "I(a.to_csv({path!r}))",
        "C(a, levels=open({path!r}, 'w'))",
        "I([open({path!r}, 'w') for _ in a])",
        "I((lambda: open({path!r}, 'w'))())",
        "I(a[0])",
        "I(log(a).real)",
        "I((b := a))",
        "I(a << 99999999999)",
        "I(a * 'x')",
        "a.__class__",
    ],
)
def test_a_formula_runs_no_code(code, tmp_path):
    with pytest.raises(jo.InputError):
        [factor(TABLE) for factor in Formula.parse(code.format(path=str(tmp_path / "ran"))).factors.values()]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*".join(f"x{i}" for i in range(40)), "more than 500 terms"),
        ("((a + b + c) ** 5) ** 8", "more than 500 terms"),
        ("(a + b) ** 999999999999", "from 1 to 8"),
        ("a ** 2", "I\\(x \\*\\* 2\\)"),
        ("a" + " + a" * 2000, "limit is 5,000"),
        ("I(" + "-" * 4000 + "a)", "nests|cannot be read"),
        ("I(a" + "+a" * 200 + ")", "nests"),
        ("I(a" + ".a" * 2000 + ")", "nests|cannot be read"),
        ("time ~ a", "right-hand side"),
        ("a > 1", "inside I"),
        ("a +", "cannot be read"),
        ("I(a", "cannot be read"),
        (" ", "'1' for no term"),
        ("I(a > 1 & b > 2)", "brackets"),
        ("I(a ^ 2)", "instead of \\^"),
        ("log(C(a))", "whole term"),
        ("clip(a, 1)", "clip\\(x, low, high\\)"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_and_huge_formulas_are_explained(text, message):
    with pytest.raises(jo.InputError, match=message):
        Formula.parse(text)


def test_any_text_is_either_read_or_refused():
    pieces = [*"ab12+-*:/^(){}[]`'~|.,<=& ", "**", "%in%", "I(", "C(", "fp(", "log(", "type", " and ", "0"]
    rng, read = np.random.default_rng(0), 0
    for _ in range(3000):
        try:
            for factor in Formula.parse("".join(rng.choice(pieces, rng.integers(1, 7)))).factors.values():
                read += len(factor(TABLE)) == 3
        except jo.InputError:
            continue
    assert read > 20


@pytest.mark.parametrize(
    "text", ["C(grade) * site + age", "C(grade):site", "site / age - 1", "(age + offset + site) ** 2", "I(age > 50)"]
)
def test_the_columns_span_those_of_formulaic(offset_cohort, text):
    design = FormulaDesign.learn(pickle.loads(pickle.dumps(Formula.parse(text))), offset_cohort.table)
    ours = np.c_[np.ones(90), design.matrix(design.values(offset_cohort.table), 90)[1]]
    theirs = np.c_[np.ones(90), model_matrix(text, offset_cohort.table).to_numpy(float)]
    assert len({np.linalg.matrix_rank(matrix) for matrix in (ours, theirs, np.c_[ours, theirs])}) == 1


def test_powers_equal_a_brute_force_search_in_r(offset_cohort, from_r):
    best = from_r("powers").sort_values("loglik").iloc[-1]
    level = ClinicalLevel(
        Formula.parse("C(grade) + fp(age)"), view_of(offset_cohort.table, ["age", "grade"], offset_cohort.table.site)
    )
    assert level.design.polynomials["fp(age)"].powers == (best["first"], best["second"])
    assert level.table()["coef"][1] == pytest.approx(best["grade_3"], abs=1e-7)


def predicted(level, test):
    terms, notes = level.terms_of(test)
    return level.predictor(terms), notes


def test_a_polynomial_takes_zero_and_is_flat_beyond_training(offset_cohort):
    level = ClinicalLevel(Formula.parse("fp(age - 50) + fp(offset)"), view_of(offset_cohort.table, ["age", "offset"]))
    test = offset_cohort.table[:3].assign(age=[offset_cohort.table.age.min(), 0, 70], offset=1.0)
    risk, notes = predicted(level, view_of(test, ["age", "offset"]))
    assert risk[0] == risk[1] != risk[2]
    assert "fp(age - 50) held at the end of its training range for 1 patient" in notes


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("formula", "reason"), [("fp(age - 1e299)", "too large"), ("I(age / 1e299)", "too small")])
def test_a_term_beyond_floating_point_is_refused_quietly(offset_cohort, formula, reason):
    with pytest.raises(NotEstimable, match=reason):
        ClinicalLevel(Formula.parse(formula), view_of(offset_cohort.table, ["age"]))


def test_a_level_takes_only_recorded_values(offset_cohort):
    table = offset_cohort.table[["time", "event", "age", "grade"]].copy()
    table["code"] = table.grade.map({1: "1", 2: "2", 3: "X"})
    table.loc[table.index[:10], "age"] = NAN
    formula = Formula.parse("I(age > 50) + code")
    level, complete = (ClinicalLevel(formula, view_of(rows, ["age", "code"])) for rows in (table, table[10:]))
    np.testing.assert_array_equal(level.coef, complete.coef)
    test = view_of(table[:4].assign(age=[NAN, 75, 30, 30], code=["1", "1", "X", "new"]), ["age", "code"])
    assert level.usable(test).tolist() == [False, True, True, False]


def test_categories_are_those_of_training(offset_cohort):
    table = offset_cohort.table.assign(code=offset_cohort.table.grade.map({1: "1", 2: "2", 3: "X"}))
    test = view_of(table[:3].assign(grade=[2, 3, 4], code=["1", "2", "2"]), ["grade", "code"])
    by_number, by_text = (
        ClinicalLevel(Formula.parse(f), view_of(table, ["grade", "code"])) for f in ("C(grade)", "code")
    )
    risk, notes = predicted(by_number, test)
    assert risk[0] != risk[1] == risk[2]
    assert "'4' unseen in training" in notes[0]
    assert predicted(by_text, test)[0][1] == pytest.approx(risk[0])
