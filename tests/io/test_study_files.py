import pytest
from helpers import read_expression, shared_data

import jointomics as jo
from jointomics.io.tables import read_table


def counts(study):
    return {cohort.name: (len(cohort), cohort.outcome.events) for cohort in study}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('evnt = "x"', r"cohorts\.C\.evnt\. Did you mean 'event'"),
        ("max_follow_up = 5", "belongs at the top"),
        ('scale = "log10"', r"cohorts\.C\.scale must be one of"),
        ("time = 3", r"cohorts\.C\.time must be"),
        ("endpoints.os = { tim = 'a' }", r"endpoints\.os\.tim"),
        ("time = months", "line 5"),
        ("probes = 'none.txt'", "none.txt: there is no such file"),
        ("where = { event = 7 }", "keeps nobody"),
        ("split_by = 'event'", "part of the outcome"),
    ],
)
def test_errors_point_at_the_key(read, keys, message):
    with pytest.raises(jo.InputError, match=message):
        read(keys=keys)


def test_keys_in_any_letter_case(read):
    cohort = read(
        keys='Time = " TIME "\nWhere = { Event = true }', top='\ufeffTime_Unit = "Months"\r\nmax_follow_up = 5'
    )
    assert cohort.time.to_dict() == {"s1": 4, "s3": 5}


def test_a_folder_of_pairs(read, tmp_path):
    expected = read()
    (tmp_path / "study.toml").unlink()
    (tmp_path / "x.txt").rename(tmp_path / "Zürich_1_expression.csv")
    (tmp_path / "c.txt").rename(tmp_path / "Zürich_1_Clinical.csv")
    assert jo.read_study(tmp_path)["Zürich_1"].expression.equals(expected.expression)


def test_a_written_study_reads_back_exactly(tmp_path):
    study = jo.simulate(cohorts=2, samples=30, genes=20, seed=1)
    for ours, read in zip(study, jo.read_study(jo.write_study(study, tmp_path)), strict=True):
        assert read.expression.equals(ours.expression)
        assert read.time.equals(ours.time)


def test_endpoints():
    folder = shared_data("endpoints")
    relapse = jo.read_study(folder, endpoint="rfs")
    assert relapse.names == ["GSE1992"]
    assert "'GSE3143', 'GSE4335'" in relapse.notes[0]
    assert {"os_months", "os_event"} <= relapse["GSE1992"].outcome_columns
    assert counts(jo.read_study(folder, endpoint="os"))["GSE1992"] == (124, 26)
    with pytest.raises(jo.InputError, match="--endpoint"):
        jo.read_study(folder)


KIRC = 'clinical = "@/KIRC_clinicalMatrix.gz"\ntime = "OS.time"\nevent = "OS"\n'
DMFS = {"mainz7g": (200, 46), "transbig7g": (198, 62), "vdx7g": (344, 118), "nki7g": (319, 109), "unt7g": (125, 28)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "".join(f'[cohorts.{n}]\nexpression = "@/miRNA_{n}_gene.gz"\n{KIRC}' for n in ("GA", "HiSeq")),
            {"GA": (259, 94), "HiSeq": (238, 72)},
        ),
        (
            '[cohorts.R]\nexpression = "@/GSE30009_eset.rda"\ntime = "days_to_death"\nevent = "vital_status"',
            {"R": (103, 57)},
        ),
        (
            '[cohorts.P]\nexpression = "@/data_expression_median.txt"\ntime = "OS_MONTHS"\nevent = "OS_STATUS"\n'
            'clinical = ["@/data_clinical_patients.txt", "@/data_clinical_samples.txt"]',
            {"P": (524, 63)},
        ),
        (
            "".join(
                f'[cohorts.{n}]\nexpression = "@/breastCancerData.RData"\nobject = "{n}"\n'
                'endpoints.dmfs = { time = "t.dmfs", event = "e.dmfs" }\n'
                for n in [*DMFS, "upp7g"]
            ),
            DMFS,
        ),
    ],
    ids=["xena", "eset", "cbioportal", "workspace"],
)
def test_public_downloads(tmp_path, text, expected):
    (tmp_path / "study.toml").write_text(text.replace("@", shared_data("formats").as_posix()))
    study = jo.read_study(tmp_path, endpoint="dmfs" if "dmfs" in text else None)
    assert counts(study) == expected
    assert len(study.shared_genes()) >= 6


@pytest.mark.parametrize(
    ("name", "shape"),
    [("test_p100.gct", (96, 96)), ("test_v1point2_n5x10.gct", (10, 5)), ("GSE42872_series_matrix.txt.gz", (33297, 6))],
)
def test_public_matrices(name, shape):
    assert read_expression(shared_data("formats") / name)[0].values.shape == shape


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("GPL97.annot.gz", (22645, 21)),
        ("GSE14764_eset_pdata.txt", (80, 30)),
        ("Supplemental_Table_1_PAAD_sample_table_for_TCGA.xlsx", (150, 53)),
    ],
)
def test_public_tables(name, shape):
    assert read_table(shared_data("formats") / name).shape == shape


def test_a_geo_platform():
    folder = shared_data("formats")
    matrix, notes = read_expression(folder / "GSE14520-GPL571_series_matrix.txt.gz", probes=folder / "GPL96.txt.gz")
    assert {"DDR1", "TP53"} <= set(matrix.genes)
    assert any("several genes" in note for note in notes)
