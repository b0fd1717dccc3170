"""Files and keys that would give a plausible, wrong answer if they were taken at their word."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE

import jointomics as jo
from jointomics.analyses.validate.published import published_signatures

GENES = [f"G{i}" for i in range(8)]
FOUR = "gene,s1,s2,s3,s4\nA,1.5,2,3,4\nB,4,5.25,6,1\n"


def patients(n=40, seed=0, genes=GENES):
    rng = np.random.default_rng(seed)
    index = pd.Index([f"s{i:02}" for i in range(n)], name="sample")
    table = pd.DataFrame(rng.normal(7, 1, (n, len(genes))), index, genes)
    return table.assign(time=rng.exponential(10, n).round(2) + 0.01, event=np.arange(n) % 2)


def read_apart(read, table, keys="", top=""):
    return read(table[GENES].T.to_csv(), table.drop(columns=GENES).to_csv(), keys, top)


def four(times=(4, 2, 9, 7), events=(1, 0, 1, 0), header="sample,time,event"):
    return header + "\n" + "".join(f"s{i + 1},{times[i]},{events[i]}\n" for i in range(4))


LEAKS = {
    "other unit": lambda t: t.time / 12,
    "reciprocal": lambda t: 1 / t.time,
    "log with noise": lambda t: np.log(t.time) + (t.G0 - 7) / 10,
    "only for events": lambda t: t.time.where(t.event == 1),
    "filler for events": lambda t: t.time.where(t.event == 0, 0),
    "signed": lambda t: t.time * (2 * t.event - 1),
    "recoded event": lambda t: 0.5 - t.event,
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("samples_in_rows", [True, False])
def test_an_oddly_named_outcome_is_refused(read, leak, samples_in_rows):
    table = patients().assign(FU2=LEAKS[leak])
    with pytest.raises(jo.InputError, match="'FU2' would count as genes"):
        read((table if samples_in_rows else table.T).to_csv(), None)


@pytest.mark.parametrize("n", [6, 10, 14, 60])
def test_neither_chance_nor_a_strong_gene_passes_for_an_outcome(read, n):
    table = patients(n, seed=n, genes=[f"G{i}" for i in range(1500)])
    table["G0"] += np.log(table.time) * 0.7
    assert len(read(table.to_csv(), None).genes) == 1500


def test_a_matrix_of_its_own_may_hold_a_perfect_gene(read):
    assert "G0" in read_apart(read, patients().assign(G0=lambda t: np.log(t.time))).genes


def test_codes_among_genes_are_clinical(read):
    table = patients().assign(recur=lambda t: t.event * (t.G1 > 6.5), nodes=np.arange(40) % 7, SILENT=0)
    cohort = read(table.to_csv(), None)
    assert list(cohort.genes) == [*GENES, "SILENT"]
    assert {"recur", "nodes"} <= set(cohort.clinical)
    counts = patients().assign(**{gene: lambda t, gene=gene: (t[gene] * 100).round() for gene in GENES})
    assert list(read(counts.to_csv(), None, 'scale = "counts"').genes) == GENES


def test_clinical_rows_beside_an_outcome_row_are_no_genes(read):
    assert list(read(FOUR + "time,4,2,9,7\nevent,1,0,1,0\nrfs_months,3,2,1,7\n", None).genes) == ["A", "B"]


@pytest.mark.parametrize(
    ("status", "filler", "who"), [(0, np.nan, "censored"), (0, 0, "censored"), (1, np.nan, "patients with an event")]
)
def test_times_of_one_status_only(read, status, filler, who):
    table = patients().assign(time=lambda t: t.time.where(t.event != status, filler))
    with pytest.raises(jo.InputError, match=f"20 of the 20 {who}.*name both"):
        read_apart(read, table)


def test_an_empty_status_for_the_censored(read):
    with pytest.raises(jo.InputError, match="nobody is censored, and 20 patients"):
        read_apart(read, patients().assign(event=lambda t: t.event.map({1: "dead"})))


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ((1, 0, 1, 0), "only ever 0 or 1"),
        ((0, 0, 0, 0), "only ever 0 or 1"),
        ((9999, 3, 40, 5), "9999 for the sample 's1'"),
        ((43831.5, 43900.25, 44000, 44100), "dates"),
        ((43831, 43900, 0, 44100), "dates"),
        ((2001.5, 2003.2, 2010.1, 2005), "dates"),
        ((200101, 150302, 991231, 100505), "dates"),
    ],
)
def test_numbers_that_are_no_times(read, times, cause):
    with pytest.raises(jo.InputError, match=cause):
        read(FOUR, four(times))


def test_999_can_be_a_time(read):
    assert read(FOUR, four((999, 700, 20, 5))).time.max() == 999


def test_the_unit_in_a_column_name_must_agree(read):
    clinical, keys = four(header="sample,OS_MONTHS,event"), 'time = "OS_MONTHS"\n'
    with pytest.raises(jo.InputError, match="seems to hold months, but the study's time_unit says years"):
        read(FOUR, clinical, keys, 'time_unit = "years"')
    assert read(FOUR, clinical, keys + 'time_unit = "months"', 'time_unit = "years"').time["s3"] == pytest.approx(0.75)
    other = '[cohorts.D]\nexpression = "x.txt"\nclinical = "c.txt"\ntime = "os_years"'
    both = "sample,OS_MONTHS,os_years,event\ns1,4,1,1\ns2,2,2,0\ns3,9,3,1\ns4,7,4,0\n"
    with pytest.raises(jo.InputError, match="seems to hold years, but the name of 'OS_MONTHS'"):
        read(FOUR, both, keys + other)


@pytest.mark.parametrize("name", ["disease_free", "no_relapse", "NED", "survival", "status (0=dead)"])
def test_a_status_named_for_those_without_an_event(read, name):
    clinical, keys = four(header=f"sample,time,{name}"), f'event = "{name}"\n'
    with pytest.raises(jo.InputError, match="event_values"):
        read(FOUR, clinical, keys)
    assert read(FOUR, clinical, keys + "event_values = [0]").event.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("word", ["Deceased", "1:DEAD"])
def test_another_word_for_death_is_not_censored(read, word):
    with pytest.raises(jo.InputError, match=f"also holds '{word}'"):
        read(FOUR, four(events=("Dead", "Alive", word, "Alive")), 'event_values = ["Dead"]')


def test_typed_statuses(read):
    cohort = read(FOUR, four(events=("Dead", "Alive", "dead.", "not known")), 'event_values = ["Dead"]')
    assert cohort.event.tolist() == [1, 0, 1]


def test_typed_categories_are_one(read):
    clinical = four(events=("1,neg", "0,neg.", "1,\uff4e\uff45\uff47", "0,neg"), header="sample,time,event,er")
    assert set(read(FOUR, clinical, top='covariates = ["er"]').clinical["er"]) == {"neg"}
    assert "No sample has 'pso' in 'er'." in read(FOUR, clinical, 'where.er = ["neg", "pso"]').notes


def test_tissue_words(read):
    events = ("1,normal breast-like", "0,adjacent", "1,AML with normal karyotype", "0,para-tumor")
    assert list(read(FOUR, four(events=events, header="sample,time,event,tissue")).samples) == ["s1", "s3"]


def test_a_code_for_missing_expression(read):
    with pytest.raises(jo.InputError, match="-999, which looks like a code"):
        read(FOUR + "C,-999,3,4,5\n", four())


@pytest.mark.parametrize("name", ["nan", "-", "#NAME?", "02.09.", "Sept-02", "Mean"])
def test_rows_that_are_no_genes(read, name):
    assert list(read(FOUR + f"{name},1,2,3,4\n", four()).genes) == ["A", "B"]


def test_names_of_raw_geo_files(read):
    matrix = "gene,GSM2.CEL.gz,GSM1_t.CEL,GSM10.CEL\nA,1.5,2,3\nB,4,5,6\n"
    cohort = read(matrix, "sample,time,event\nGSM1,4,1\nGSM2,2,0\nGSM10,9,1\n")
    assert cohort.time.to_dict() == {"GSM1_t.CEL": 4, "GSM2.CEL.gz": 2, "GSM10.CEL": 9}


def test_sample_ids_with_a_point(read):
    cohort = read("gene,1.1,1.10,1.2\nA,1.5,2,3\nB,4,5,6\n", "sample,time,event\n1.10,4,1\n1.1,2,0\n1.2,9,1\n")
    assert cohort.time.to_dict() == {"1.1": 2, "1.10": 4, "1.2": 9}


def test_a_path_with_a_tilde(read):
    with pytest.raises(jo.InputError, match="no such file"):
        read(keys='probes = "~$probes.xlsx"')
    with pytest.raises(jo.InputError, match="no such file"):
        jo.read_study("~$study.toml")


@pytest.mark.parametrize(
    "text",
    [
        "gene,weight\nA,0.5\nB,-1\nTotal,-0.5\n",
        '"","coef"\n"(Intercept)",3\n"A",0.5\n"B",-1\n',
        '"","Gene.symbol","log(HR)"\n"1","A",0.5\n"2","B",-1\n',
        "Hugo_Symbol;Coefficient\nA;0,5\nB;-1\n",
    ],
)
def test_signature_tables(tmp_path, text):
    (tmp_path / "s.csv").write_text(text)
    for source in (tmp_path / "s.csv", {"A": 0.5, "B": -1}):
        [found] = published_signatures(source)
        assert dict(zip(found.genes, found.weights, strict=True)) == {"A": 0.5, "B": -1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("signature,gene,weight\nx,A,1\n,B,2\ny,C,1\n", "empty cells"),
        ("gene,weight,Weight\nA,1,2\nB,2,3\n", "Several columns"),
        ('"","weight"\n"1",0.5\n"2",-1\n', "needs the columns"),
    ],
)
def test_unclear_signature_tables(tmp_path, text, cause):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(jo.InputError, match=cause):
        published_signatures(tmp_path / "s.csv")


def test_signature_ids_keep_their_zeros(tmp_path):
    (tmp_path / "s.csv").write_text("gene,weight\n007,1\n7157,2\n")
    assert published_signatures(tmp_path / "s.csv")[0].genes == ["007", "7157"]


def test_a_table_is_no_study():
    with pytest.raises(jo.InputError, match="not a DataFrame"):
        jo.merge(patients())


def test_a_running_number_is_not_taken_for_the_ids(read):
    matrix, clinical = "gene,1,2,3\nA,1.5,2,3\nB,4,5,6\n", "No,sample,time,event\n1,3,30,1\n2,1,10,0\n3,2,20,1\n"
    with pytest.raises(jo.InputError, match="both 'No' and 'sample' match"):
        read(matrix, clinical)
    assert read(matrix, clinical, 'sample = "sample"').time.tolist() == [10, 20, 30]


def test_geo_characteristics_with_an_equals_sign(read):
    series = (
        "!Sample_geo_accession\ts1\ts2\n!Sample_characteristics_ch1\ttime=4\ttime = 2\n"
        "!Sample_characteristics_ch1\tevent=1\tevent=0\n"
        "!series_matrix_table_begin\nID_REF\ts1\ts2\nA\t1.5\t2\n!series_matrix_table_end\n"
    )
    assert read(series, None).time.tolist() == [4, 2]


def test_an_r_table_with_a_surv_column(read):
    pytest.importorskip("rdata")
    assert read(clinical=(REFERENCE / "surv_column.rds").read_bytes()).time.tolist() == [4, 2.5, 9]
