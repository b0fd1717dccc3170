import numpy as np
import pandas as pd
import pytest
from helpers import shared_data, small_cohort

import jointomics as jo
from jointomics.preprocess.duplicates import each_person_once, identify_patients
from jointomics.preprocess.lone_patients import without_lone_patients


def pairs(*cohorts):
    found = identify_patients(jo.Study(cohorts)).pairs
    return {frozenset([(p.cohort, p.sample), (p.other_cohort, p.other_sample)]) for p in found}


def named(name, ids, **keywords):
    return jo.Cohort(name, small_cohort(name, n=len(ids)).expression.set_axis(ids), **keywords)


def noisy_copies(expression, rows, noise, rng):
    copies = expression.iloc[rows]
    return (copies + noise * expression.std().to_numpy() * rng.normal(size=copies.shape)).add_prefix("copy ", axis=0)


def test_the_example_has_one_pair_and_none_between_cohorts(example):
    expected = {frozenset([("GSE3143", "T00-0622"), ("GSE3143", "T01-0052")])}
    assert pairs(*example) == pairs(example["GSE3143"]) == expected


@pytest.mark.parametrize(("genes", "noise"), [(7106, 0.8), (400, 0.4)])
@pytest.mark.parametrize("seed", range(3))
def test_copies_on_another_platform_are_found(example, genes, noise, seed):
    rng = np.random.default_rng(seed)
    source, host = example["GSE1992"].expression.iloc[:, :genes], example["GSE4335"].expression.iloc[:, :genes]
    copies = noisy_copies(source, rng.choice(len(source), 6, replace=False), noise, rng)
    host = pd.concat([host, (copies - source.mean()) / source.std() * host.std() + host.mean()])
    first, second = jo.Cohort("A", source), jo.Cohort("B", host.sample(frac=0.8, axis=1, random_state=seed) * 1.7 + 8)
    expected = {frozenset([("A", name.removeprefix("copy ")), ("B", name)]) for name in copies.index}
    assert pairs(first, second) == pairs(second, first) == expected


def test_a_whole_cohort_that_is_reused_is_found(example):
    rng = np.random.default_rng(0)
    source = example["GSE4335"].expression
    again = noisy_copies(source, slice(None), 0.4, rng) + rng.normal(size=source.shape[1])
    persons = identify_patients(jo.Study([jo.Cohort("A", source), jo.Cohort("B", again)])).persons
    assert len(set(persons["A"])) == len(source)
    np.testing.assert_array_equal(persons["A"], persons["B"])


@pytest.mark.parametrize("samples", [30, 100, 600])
def test_three_samples_of_one_tumour_in_one_cohort(samples):
    [cohort] = jo.simulate(cohorts=1, samples=samples, genes=500, correlation=0.3)
    copies = noisy_copies(cohort.expression, [4, 4], 0.2, np.random.default_rng(0)).set_axis(["x", "y"])
    persons = identify_patients(jo.Study([jo.Cohort("A", pd.concat([cohort.expression, copies]))])).persons["A"]
    assert persons[4] == persons[-1] == persons[-2]
    assert len(set(persons)) == samples


@pytest.mark.parametrize("samples", [2, 8, 20, 120])
@pytest.mark.parametrize(("correlation", "block_size"), [(0, None), (0.8, None), (0.95, 20), (0.999, 10), (0.99, 100)])
def test_simulated_studies_have_no_pairs(samples, correlation, block_size):
    study = jo.simulate(samples=samples, genes=300, correlation=correlation, block_size=block_size, batch_scale=0.5)
    assert not identify_patients(study).pairs


def test_constant_genes_and_samples_are_no_evidence():
    values = np.random.default_rng(0).normal(size=(40, 600))
    values[:, :300], values[:3] = 0, 0
    assert not pairs(
        jo.Cohort("A", pd.DataFrame(values), confirm="scale"), jo.Cohort("B", pd.DataFrame(np.ones((20, 600))))
    )


@pytest.mark.parametrize("name", ["metabric", "vantveer"])
def test_other_public_cohorts_have_no_pairs(name):
    assert not pairs(*jo.read_study(shared_data(name)))


def test_the_patient_key_links_samples_whatever_its_type():
    first = named("A", ["a", "b", "c", "d"], patient=[1.0, 2.0, np.nan, np.nan])
    second = named("B", ["w", "x", "y", "z"], patient=[" 2", "", "", "7"])
    assert pairs(first, second) == {frozenset([("A", "b"), ("B", "w")])}


def test_tcga_barcodes_link_samples_and_keys():
    first = named("A", ["TCGA-AA-0001-01A", "TCGA-AA-0002-01A", "TCGA-AA-0003"])
    second = named("B", ["tcga.aa.0001.06a.11r", "TCGA-AB-0002-01A", "s3"], patient=[None, None, "TCGA-AA-0003"])
    assert pairs(first, second) == {
        frozenset([("A", "TCGA-AA-0001-01A"), ("B", "tcga.aa.0001.06a.11r")]),
        frozenset([("A", "TCGA-AA-0003"), ("B", "s3")]),
    }


def test_other_equal_ids_are_only_reported():
    found = identify_patients(jo.Study([named(name, ["1", "2", "3"]) for name in "AB"]))
    assert len({*found.persons["A"], *found.persons["B"]}) == 6
    assert "share 3 sample ids" in found.notes[0]


def test_validation_never_trains_on_a_copy_of_a_test_patient():
    first, second = jo.simulate(cohorts=2, genes=400)
    copies = noisy_copies(first.expression, slice(5), 0.3, np.random.default_rng(0))
    clinical = pd.concat([second.clinical, first.clinical[:5].set_axis(copies.index)])
    polluted = jo.Cohort(second.name, pd.concat([second.expression, copies]), clinical)
    options = {"methods": "zscore1", "genes": 6, "nulls": 0, "bootstrap": 0, "test": first.name}
    clean, result = (jo.validate(jo.Study([first, train]), **options) for train in (second, polluted))
    np.testing.assert_allclose(result.scores["score"], clean.scores["score"], atol=1e-10)
    assert any("5 pairs" in note for note in result.notes)


@pytest.mark.parametrize("genes", [50, 150])
def test_small_panels_have_their_copies_found_and_no_others(example, genes):
    panel = example["GSE1992"].expression.sample(genes, axis=1, random_state=genes)
    copies = panel[:20].add_prefix("copy ", axis=0)
    expected = {frozenset([("A", name), ("A", f"copy {name}")]) for name in panel.index[:20]}
    assert pairs(jo.Cohort("A", pd.concat([panel, copies]))) == expected


def test_where_the_search_cannot_run_is_said():
    wide = small_cohort("A", genes=120).expression
    cohorts = [jo.Cohort("A", wide.iloc[:, :70]), jo.Cohort("B", wide.iloc[:, 50:]), small_cohort("C", genes=49)]
    assert "in 'C', nor between 'A and B'" in identify_patients(jo.Study(cohorts)).unsearched
    assert not identify_patients(jo.Study(cohorts[:1])).unsearched


def test_a_person_counts_once():
    first = named("A", ["TCGA-AA-0001-06A", "TCGA-AA-0002-01A", "a"])
    second = named("B", ["TCGA-AA-0001-01A", "TCGA-AA-0002-01A", "b"])

    def sizes(*cohorts, **options):
        study, duplicates = each_person_once(jo.Study(cohorts), **options)
        assert all(len(duplicates.persons[cohort.name]) == len(cohort) for cohort in study)
        return [list(study[name].samples.str[-5:]) for name in "AB"]

    assert sizes(first, second) == sizes(second, first) == [["2-01A", "a"], ["1-01A", "b"]]
    assert sizes(first, second, tested=["B"]) == [["a"], ["1-01A", "2-01A", "b"]]
    assert list(map(len, sizes(first, second, keep_duplicates=True))) == [3, 3]
    with pytest.raises(jo.InputError, match="Every patient of 'B'"):
        sizes(*(named(name, [*"xyz"], patient=[1, 2, 3]) for name in "AB"))


def test_a_patient_of_both_sides_stays_in_the_tested_cohort():
    data = {name: small_cohort(name) for name in "AB"}
    keys = {"A": range(80), "B": range(75, 155)}
    study = jo.Study(jo.Cohort(name, c.expression, c.clinical, patient=list(keys[name])) for name, c in data.items())
    [split] = jo.validate(study, methods="zscore1", genes=3, train="A", nulls=0).splits.itertuples()
    assert (split.train_n, split.test_n) == (75, 80)


def test_a_probable_copy_costs_only_a_training_patient():
    first, second = (small_cohort(name, genes=100).expression for name in "AB")
    study = jo.Study([jo.Cohort("A", first), jo.Cohort("B", pd.concat([second, first[:3].add_prefix("c", axis=0)]))])
    assert len(each_person_once(study)[0]["B"]) == 83
    assert len(each_person_once(study, all_training=True)[0]["B"]) == 80


def test_a_cohort_of_one_patient_is_left_out():
    study = without_lone_patients(jo.Study([small_cohort("A"), small_cohort("B", n=1)]))
    assert study.names == ["A"]
    assert "'B'" in study.notes[-1]


def followed(name, seed, times_seed, prefix, **keys):
    ids = [f"{prefix}{i}" for i in range(30)]
    time = np.random.default_rng(times_seed).uniform(2, 90, 30)
    clinical = pd.DataFrame({"time": time, "event": np.arange(30) % 2, "number": np.arange(1, 31)}, ids)
    expression = pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 10)), ids).add_prefix("G")
    return jo.Cohort(name, expression, clinical, **keys)


def patients_in(*cohorts):
    return sum(map(len, each_person_once(jo.Study(cohorts))[0]))


def test_keys_that_restart_in_each_cohort_stop():
    first = followed("A", 1, 1, "a", patient="number")
    with pytest.raises(jo.InputError, match=r"times are unrelated.*own_patient_ids"):
        patients_in(first, followed("B", 2, 2, "b", patient="number"))
    assert patients_in(first, followed("B", 2, 2, "b", patient="number", own_patient_ids=True)) == 60
    assert (
        patients_in(first.subset(np.arange(20)), followed("B", 2, 1, "b", patient="number").subset(np.arange(10, 30)))
        == 30
    )


def test_equal_ids_with_equal_follow_up_stop():
    first = followed("A", 1, 1, "s")
    with pytest.raises(jo.InputError, match="same id and the same follow-up"):
        patients_in(first, followed("B", 2, 1, "s"))
    assert patients_in(first, followed("B", 2, 1, "s", confirm="patient")) == 60
    assert patients_in(first, followed("B", 2, 2, "s")) == 60
