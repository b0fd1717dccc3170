"""What stands among the genes, the samples or the statuses without being one, and times that bring their unit."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE

import jointomics as jo

N = 40
IDS = [f"s{i:02}" for i in range(N)]
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(8, 1, (N, 12)).round(3), IDS).add_prefix("G")
CHART = pd.DataFrame(
    {"time": RNG.uniform(20, 290, N).round(1), "event": RNG.integers(0, 2, N), "ki67": RNG.uniform(0, 40, N).round(1)},
    pd.Index(IDS, name="sample"),
)


@pytest.fixture(params=["genes in rows", "samples in rows", "memory", "AnnData"])
def cohort_of(request, tmp_path):
    def cohort_of(matrix, clinical=CHART, **keys):
        if request.param == "AnnData":
            matrix = pytest.importorskip("anndata").AnnData(matrix.astype(float))
        elif request.param != "memory":
            (matrix.T if request.param == "genes in rows" else matrix).to_csv(tmp_path / "x.csv")
            matrix = tmp_path / "x.csv"
        return jo.Cohort("A", matrix, clinical, **keys)

    return cohort_of


def test_clinical_names_are_no_genes_beside_a_clinical_table(cohort_of):
    names = ["OS", "OS.time", "age", "Batch", "rfs_months", "vital_status", "sex", "age_at_diagnosis"]
    cohort = cohort_of(X.assign(**dict.fromkeys(names, X.G0 / 2)))
    assert set(cohort.genes) == set(X)
    assert cohort.time.tolist() == CHART.time.tolist()
    assert "OS" in cohort_of(X.assign(OS=X.G0 / 2), confirm="OS").genes


def test_genes_that_only_resemble_clinical_names_stay(cohort_of):
    genes = X.set_axis(["EFS", "MAX", "SEX", "OS9", "AGER", "fu", "STAT1", "H", "ESR1", "AR", "1007_s_at", "G"], axis=1)
    clinical = CHART.assign(ESR1=genes.ESR1, AR=CHART.event, sex=CHART.event, **{"1007_s_at": genes["1007_s_at"]})
    assert len(cohort_of(genes, clinical).genes) == 12


def test_a_mouse_gene_is_no_body_mass_index(cohort_of):
    assert {"Bmi1", "efs"} < set(cohort_of(X.assign(Bmi1=X.G0, efs=X.G1, age=X.G2)).genes)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("FU2", (CHART.time / 30.44).round(2), "equal the time|follow the time"),
        ("V9", 2 - CHART.event, "equal the event"),
        ("KI67", CHART.ki67, "equal the clinical columns"),
        ("risk", X.G0 / 2, "named like clinical"),
    ],
)
def test_copies_of_clinical_columns_stop(cohort_of, name, values, cause):
    matrix = X.assign(**{name: values})
    with pytest.raises(jo.InputError, match=f"'{name}' would count as genes, but (are )?({cause})"):
        cohort_of(matrix)
    assert set(cohort_of(matrix, not_genes=name).genes) == set(X)


def test_a_status_beside_its_time_is_no_gene(cohort_of):
    assert set(cohort_of(X.assign(DSS=(X.G0 > 8) * 1, **{"DSS.time": X.G1})).genes) == set(X)


def test_a_layer_may_not_hold_the_outcome():
    with pytest.raises(jo.InputError, match="'V9' would count as genes, but equal the event"):
        jo.Cohort("A", X, CHART, layers={"protein": X.assign(V9=CHART.event)[::-1]})


def test_one_outlier_makes_no_copy_of_the_time():
    clinical = CHART.assign(time=[6000, *CHART.time[1:] / 100])
    assert "RARE" in jo.Cohort("A", X.assign(RARE=[3, *[0] * (N - 1)]), clinical).genes


def test_summaries_are_no_samples_without_a_clinical_table(read):
    genes = X.T
    summaries = {"SD": genes.std(axis=1), "avg": 1.5, "max": genes.max(axis=1), "rowSds": 0.5, "mean_tumour": 8.5}
    assert list(read(genes.assign(**summaries).to_csv(), None, outcomes=False).samples) == IDS


def test_initials_may_be_samples(read):
    genes = X[:4].T.set_axis(["AB", "JK", "MW", "SD"], axis=1)
    assert len(read(genes.to_csv(), None, outcomes=False)) == 4
    assert len(read(genes.assign(SD=genes.iloc[:, :3].std(axis=1).round(2)).to_csv(), None, outcomes=False)) == 3
    assert len(read("gene,s1,s2,SD\nA,1.5,2,3\nB,4,5,6\n", "sample,time,event\ns1,4,1\ns2,2,0\nSD,9,1\n")) == 3


def test_a_difftime_brings_its_unit(read):
    pytest.importorskip("rdata")
    table = (REFERENCE / "difftime.rds").read_bytes()
    assert read(clinical=table, top='time_unit = "years"').time.tolist() == [1, 2, 4]
    assert read(clinical=table, keys='time = "weekly"', top='time_unit = "days"').time.tolist() == [7, 14]
    assert read(clinical=table, keys='time = "hourly"', top='time_unit = "days"').time.tolist() == [1, 1.5, 2]
    with pytest.raises(jo.InputError, match="a duration in days, but the cohort's time_unit says months"):
        read(clinical=table, keys='time_unit = "months"')
    cohort = read(clinical=table, keys='time_unit = "months"\nconfirm = ["time"]', top='time_unit = "months"')
    assert cohort.time.tolist() == [365.25, 730.5, 1461]


def test_a_timedelta_brings_its_unit(tmp_path):
    clinical = CHART.assign(time=pd.to_timedelta(CHART.time * 7, unit="D"))
    clinical.to_parquet(tmp_path / "c.parquet")
    cohorts = [
        jo.Cohort("A", X, clinical),
        jo.Cohort("A", X, tmp_path / "c.parquet"),
        jo.Cohort("A", X.join(clinical[["time", "event"]])),
        jo.Cohort("A", X, time=clinical.time, event=clinical.event),
        jo.Cohort("A", X, time=clinical.time.to_numpy(), event=clinical.event),
    ]
    for cohort in cohorts:
        assert jo.Study([cohort], time_unit="weeks")["A"].time.tolist() == pytest.approx(CHART.time.tolist())


@pytest.mark.parametrize(
    ("event", "other", "stray"),
    [
        ("Dead", "Alive", "\x1b[31mDead\x1b[0m"),
        ("Dead", "Alive", "<b>Dead</b>"),
        ("Dead", "Alive", "b'Dead'"),
        ("DOD", "NED", "DOD_x000D_"),
        ("1:DECEASED", "0:LIVING", "*1:DECEASED*"),
        ("2", "1", "(2)"),
        ("2", "1", "2[a]"),
    ],
)
def test_an_event_in_stray_characters_is_not_censored(event, other, stray):
    with pytest.raises(jo.InputError, match="would count as censored"):
        jo.Cohort("A", X, CHART.assign(event=[stray, other, *[event, other] * 19]), event_values=event)


def test_nor_is_a_competing_event():
    clinical = CHART.assign(event=["*other*", "other", *["cancer", "alive"] * 19])
    with pytest.raises(jo.InputError, match="would count as censored"):
        jo.Cohort("A", X, clinical, event_values="cancer", competing_values="other")


@pytest.mark.parametrize(("event", "other"), [("1", "-1"), ("N+", "N-"), ("1", "0.1"), ("1", "11")])
def test_signs_and_digits_are_no_stray_characters(event, other):
    clinical = CHART.assign(event=[event, other] * 20)
    assert jo.Cohort("A", X, clinical, event_values=event, missing_values=[]).event.sum() == 20


def test_small_unlogged_values_stop_but_high_logs_do_not():
    with pytest.raises(jo.InputError, match="looks unlogged"):
        jo.Cohort("A", (2 ** (1.3 * (X - 7))).clip(upper=45))
    for logs in (X * 3.5, (X * 3.5).where(X > 8.3, 0), X.mask(X.max().max() == X, 45)):
        assert len(jo.Cohort("A", logs)) == N


def test_a_study_without_outcomes_names_the_way_to_read_it(read):
    for clinical in (None, "sample,group\ns1,a\ns2,b\ns3,a\n"):
        with pytest.raises(jo.InputError, match="outcomes=False"):
            read(clinical=clinical)


def test_a_time_without_any_status_is_no_outcome(read):
    cohort = read(clinical="sample,time\ns1,0\ns2,6\ns3,24\n", outcomes=None)
    assert cohort.outcome is None
    assert cohort.clinical["clinical_time"].tolist() == [0, 6, 24]
    assert any("Name the status column with event" in note for note in cohort.notes)
    with pytest.raises(jo.InputError, match="Name the status column with event"):
        read(clinical="sample,time,status\ns1,4,1\ns2,6,0\ns3,24,1\n", outcomes=None)


def test_layouts_that_are_no_matrix_say_so(read):
    long = "icgc_donor_id,gene_model,gene_id,raw_read_count\n"
    long += "".join(f"s{sample},RefSeq,{gene},{sample}\n" for sample in (1, 2, 3) for gene in "ABCD")
    with pytest.raises(jo.InputError, match=r"long table.*'icgc_donor_id'.*'gene_id'"):
        read(long)
    firehose = "Hybridization REF,s1,s1,s2,s2\ngene,raw_counts,RPKM,raw_counts,RPKM\nA|1,5,1.5,7,2.5\nB|2,6,2.5,8,1\n"
    with pytest.raises(jo.InputError, match=r"each sample has several columns \('raw_counts', 'RPKM'"):
        read(firehose)


def test_gene_sets_may_be_named_for_death(cohort_of):
    sets = X.add_prefix("REACTOME_SIGNALLING_").rename(columns={"REACTOME_SIGNALLING_G0": "REACTOME_CELL_DEATH"})
    assert set(cohort_of(sets).genes) == set(sets)
    with pytest.raises(jo.InputError, match="'REACTOME_CELL_DEATH' would count as genes"):
        cohort_of(sets.assign(age=X.G0))


def test_whole_numbers_do_not_leave_a_matrix_that_has_a_table(cohort_of):
    with pytest.raises(jo.InputError, match="'eve' would count as genes"):
        cohort_of(X.assign(age=X.G0, eve=np.arange(N) % 3))


def test_a_fitted_score_stops_but_a_strong_gene_does_not(cohort_of):
    symbols = ["TP53", "ESR1", "MKI67", "EGFR", "AURKA", "PGR", "ERBB2", "BRCA1", "MYC", "KRAS", "PTEN", "CDK1"]
    genes, score = X.set_axis(symbols, axis=1), CHART.event - CHART.time / 200 + X.G0 / 2.5
    with pytest.raises(jo.InputError, match="'GRSig' would count as genes, but are no known genes"):
        cohort_of(genes.assign(GRSig=score))
    assert {"TOP2A", "GRSig"} < set(cohort_of(genes.assign(TOP2A=score, GRSig=X.G0 / 2)).genes)
    assert "SIGNAL" in cohort_of(X.assign(SIGNAL=score)).genes  # although most of G1 to G11 are aliases of genes


def test_ratios_with_long_tails_in_some_samples_are_on_one_scale(cohort_of):
    ratios = pd.DataFrame(2 ** np.random.default_rng(1).normal(0, 0.8, (N, 60)), IDS).add_prefix("G")
    ratios.iloc[0, :3] = 90, 150, 260
    assert len(cohort_of(ratios, scale="linear")) == N


def test_times_that_were_rounded_down_to_0_are_named():
    years = CHART.assign(time=np.where(CHART.event & (np.arange(N) % 4 > 0), 0, CHART.time // 20))
    with pytest.raises(jo.InputError, match="rounded down, add half a unit"):
        jo.Cohort("A", X, years)
    assert len(jo.Cohort("A", X, years.assign(time=years.time + 0.5))) == N


@pytest.mark.parametrize(("divisor", "digits", "unit"), [(30.44, 6, "months"), (30.44, 0, "months"), (7, 6, "weeks")])
def test_a_divided_duration_keeps_a_false_unit(divisor, digits, unit):
    days = (CHART.time * 12).round()
    whole = jo.Cohort("A", X, CHART.assign(time=pd.to_timedelta(days, unit="D")))
    assert whole.reading.time_unit == "days"
    clinical = CHART.assign(time=pd.to_timedelta((days / divisor).round(digits), unit="D"))
    with pytest.raises(jo.InputError, match="keeps its old unit"):
        jo.Cohort("A", X, clinical)
    for declared in (unit, "days"):
        assert jo.Cohort("A", X, clinical, time_unit=declared).reading.time_unit == declared


@pytest.mark.parametrize("column", ["SurvivalDays", "OS (d)", "os day:ch1"])
def test_other_ways_to_name_a_unit(column):
    with pytest.raises(jo.InputError, match="seems to hold days"):
        jo.Study([jo.Cohort("A", X, CHART.rename(columns={"time": column}), time=column)], time_unit="months")


def test_days_do_not_pass_for_a_lifetime_of_months():
    with pytest.raises(jo.InputError, match="over 40 years"):
        jo.Study([jo.Cohort("A", X, CHART.assign(time=CHART.time * 5))], time_unit="months")


def test_an_age_of_0_among_adults():
    clinical = CHART.assign(age=[0, 0, *range(40, 78)])
    with pytest.raises(jo.InputError, match=r"missing_values.age = \[0\]"):
        jo.Study([jo.Cohort("A", X, clinical)], covariates="age")
    study = jo.Study([jo.Cohort("A", X, clinical, missing_values={"age": [0]})], covariates="age")
    assert study["A"].clinical["age"].count() == N - 2


def test_barcodes_that_lost_their_sample_type():
    ids = [f"TCGA.AA.{i:04}" for i in range(N - 1)] + ["TCGA.AA.0000.1"]
    matrix, clinical = X.set_axis(ids), CHART.set_axis(ids)[:-1]
    with pytest.raises(jo.InputError, match="cut before the sample type"):
        jo.Cohort("A", matrix, clinical)
    assert len(jo.Cohort("A", matrix, clinical, leave_out=ids[-1])) == N - 1


def test_each_part_of_a_cohort_in_memory_is_imputed_alone():
    matrix, clinical = X.copy(), CHART.assign(site=["x"] * 25 + ["y"] * 15)
    matrix.iloc[25:, 0] = matrix.iloc[3, 1] = np.nan
    study = jo.Study([jo.Cohort("A", matrix, clinical, split_by="site")])
    assert "G0" not in study["y"].genes
    pd.testing.assert_frame_equal(study["x"].expression, jo.Cohort("x", matrix[:25], clinical).expression)
