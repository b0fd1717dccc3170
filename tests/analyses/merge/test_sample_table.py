import numpy as np
import pandas as pd
import pytest

import jointomics as jo

IDS = [f"{number:03}" for number in range(12)]
MONTHS, DEAD = np.arange(12) * 5.0 + 3, np.arange(12) % 2


def study_folder(folder, top="", **cohorts):
    """Each cohort is its clinical columns and its keys. The rows of its table are in reverse."""
    rng, text = np.random.default_rng(0), top
    for name, (columns, keys) in cohorts.items():
        pd.DataFrame(rng.normal(8, 1, (12, 20)), IDS).add_prefix("g").T.to_csv(folder / f"{name}.tsv", sep="\t")
        pd.DataFrame({"sample": IDS, **columns})[::-1].to_csv(folder / f"{name}.csv", index=False)
        text += f'\n[cohorts.{name}]\nexpression = "{name}.tsv"\nclinical = "{name}.csv"\n{keys}\n'
    (folder / "study.toml").write_text(text)
    return folder


def merged_samples(study, folder, **options):
    notes = jo.merge(study, out=folder / "merged.tsv", **options).attrs["notes"]
    return pd.read_csv(folder / "merged.samples.tsv", sep="\t", index_col="sample"), " ".join(notes)


@pytest.mark.parametrize("read", [str, jo.read_study])
def test_the_follow_up_travels_in_one_unit_and_one_code(tmp_path, read):
    in_days = {"os": MONTHS * 365.25 / 12, "status": np.where(DEAD, "dead", "alive")}
    study_folder(
        tmp_path,
        'time_unit = "months"\nmax_follow_up = 50',
        A=({"time": MONTHS, "event": DEAD}, ""),
        B=(in_days, 'time = "os"\nevent = "status"\ntime_unit = "days"'),
    )
    table, notes = merged_samples(read(tmp_path), tmp_path)
    assert list(table.columns) == ["cohort", "time", "event", "os", "status"]
    np.testing.assert_allclose(table["time"], np.tile(np.minimum(MONTHS, 50), 2))
    np.testing.assert_array_equal(table["event"], np.tile(DEAD * (MONTHS <= 50), 2))
    assert "time is in months, censored at 50" in notes


def test_a_sample_without_follow_up_stays(tmp_path):
    gapped = {"time": np.where(np.arange(12) == 4, np.nan, MONTHS), "event": np.arange(12) % 3}
    study_folder(tmp_path, A=(gapped, "event_values = [1]\ncompeting_values = [2]"), B=({"er": DEAD}, ""))
    table, _ = merged_samples(tmp_path, tmp_path)
    assert list(table.index[table["time"].isna()]) == ["A:004", *(f"B:{sample}" for sample in IDS)]
    assert table.loc["A:005", ["time", "event", "competing"]].tolist() == [28, 0, 1]


def test_an_endpoint_chooses_the_patients_and_their_follow_up(tmp_path):
    columns = {"os": MONTHS, "dead": DEAD, "rfs": [np.nan, *MONTHS[1:] / 2], "relapsed": 1 - DEAD}
    os, rfs = 'endpoints.os = { time = "os", event = "dead" }', 'endpoints.rfs = { time = "rfs", event = "relapsed" }'
    study_folder(tmp_path, A=(columns, f"{os}\n{rfs}"), B=(columns, f"{os}\n{rfs}"), C=(columns, os))
    table, notes = merged_samples(tmp_path, tmp_path, endpoint="rfs")
    np.testing.assert_allclose(table["time"], np.tile(MONTHS[1:] / 2, 2))
    np.testing.assert_array_equal(table["event"], np.tile(1 - DEAD[1:], 2))
    assert "lack of the endpoint 'rfs': 'C'" in notes


def test_times_of_doubtful_units_are_not_put_in_one_column(tmp_path):
    study_folder(tmp_path, A=({"time": MONTHS, "event": DEAD}, ""), B=({"time": MONTHS * 30, "event": DEAD}, ""))
    table, notes = merged_samples(tmp_path, tmp_path)
    assert list(table.columns) == ["cohort"]
    assert "units may differ" in notes


def test_the_hours_of_a_time_course_travel_and_can_be_protected(tmp_path):
    hours = ({"time": [0, 6, 24] * 4}, "")
    table, notes = merged_samples(study_folder(tmp_path, A=hours, B=hours), tmp_path, protect="clinical_time")
    assert table["clinical_time"].tolist() == [0, 6, 24] * 8
    assert "own cells are in 'clinical_time'" in notes


def test_a_grade_is_written_alike_and_its_codes_are_not_called_confounding(tmp_path):
    grades = [1, 2, 3] * 4
    columns = {"A": grades, "B": [None, *grades[1:]], "C": [f"G{grade}" for grade in grades]}
    study_folder(tmp_path, **{name: ({"grade": cells}, "") for name, cells in columns.items()})
    table, notes = merged_samples(tmp_path, tmp_path)
    assert set(table["grade"].dropna()) == {"1", "2", "3", "G1", "G2", "G3"}
    assert "'grade' has numbers in 'B' and words in 'C'" in notes
    assert jo.check(tmp_path).confounding.empty


def test_another_matrix_keeps_its_table(tmp_path):
    first, second = (jo.simulate(genes=10, samples=samples, cohorts=2) for samples in (20, 30))
    jo.merge(first, out=tmp_path / "m.tsv")
    jo.merge(first, out=tmp_path / "m.parquet", method="limma")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(jo.InputError, match=r"belong to 'm\.parquet', 'm\.tsv'"):
        jo.merge(second, out=tmp_path / "m.csv")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_table_is_replaced_only_until_the_user_edits_it(tmp_path):
    first, second = (jo.simulate(genes=10, samples=samples, cohorts=2) for samples in (20, 30))
    merged_samples(first, tmp_path)
    table, _ = merged_samples(second, tmp_path)
    assert len(table) == 60
    table.assign(subtype="basal").to_csv(tmp_path / "merged.samples.tsv", sep="\t")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(jo.InputError, match="changed since"):
        merged_samples(second, tmp_path, method="limma")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
