"""The gate: the same checks from files and from memory, and a key for each stop."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from helpers import shared_data

import jointomics as jo

N = 40
IDS = [f"s{i:02}" for i in range(N)]
EVERY_TENTH = np.arange(N) % 10 == 0


def expression(seed=0, genes=24):
    return pd.DataFrame(np.random.default_rng(seed).normal(8, 1, (N, genes)), IDS).add_prefix("G")


def chart(seed=0, **columns):
    rng = np.random.default_rng(seed)
    table = {"time": rng.uniform(20, 290, N).round(1), "event": np.arange(N) % 2, "age": rng.integers(35, 85, N)}
    return pd.DataFrame(table, IDS).assign(**columns)


@pytest.fixture(params=["files", "memory"])
def study_of(request, tmp_path):
    """Make a study from (expression, clinical, keys) for each of the cohorts A, B, ..., in either way."""

    def in_memory(*cohorts, **settings):
        members = [jo.Cohort(name, x, table, **keys) for name, (x, table, keys) in zip("ABC", cohorts, strict=False)]
        return jo.Study(members, **settings)

    def from_files(*cohorts, **settings):
        entries = {}
        for name, (x, table, keys) in zip("ABC", cohorts, strict=False):
            entries[name] = {"expression": f"{name}.csv", **keys}
            (x if table is None else x.T).to_csv(tmp_path / f"{name}.csv")
            if table is not None:
                entries[name]["clinical"] = f"{name}_clinical.csv"
                table.to_csv(tmp_path / f"{name}_clinical.csv")
        (tmp_path / "study.toml").write_text(tomli_w.dumps({**settings, "cohorts": entries}))
        return jo.read_study(tmp_path)

    return in_memory if request.param == "memory" else from_files


def half(first, second):
    return [first] * (N // 2) + [second] * (N // 2)


def with_times(*times, scale=1):
    return chart(time=lambda t: [*times, *(t.time[len(times) :] * scale)])


X, RAW = expression(), 2 ** expression()
PARTLY_LOGGED = pd.concat([RAW[:30], X[30:]])
RELAPSE = chart().time * np.where(np.arange(N) % 3, np.random.default_rng(1).uniform(0, 0.9, N), 1)
VITAL = {"time": ["days_to_death", "days_to_last_follow_up"], "event": "vital_status"}


def vital(**columns):
    table = chart()
    dead = table.event == 1
    times = {"days_to_death": table.time.where(dead), "days_to_last_follow_up": table.time.where(~dead)}
    return pd.DataFrame({"vital_status": dead.map({True: "Dead", False: "Alive"}), **times}).assign(**columns)


# The data, its keys, words of the stop, and the patients left by each key that settles it.
STOPS = {
    "unlogged": (RAW, chart(), {}, "looks unlogged", [({"scale": "linear"}, N), ({"scale": "log"}, N)]),
    "logged": (X, chart(), {"scale": "linear"}, "logged already", [({"confirm": ["scale"]}, N)]),
    "some samples logged": (
        PARTLY_LOGGED,
        chart(),
        {"scale": "linear"},
        "some samples look logged",
        [({"leave_out": IDS[30:]}, 30), ({"confirm": ["scale"]}, N)],
    ),
    "code in the matrix": (
        X.mask(X > 10.5, -666),
        chart(),
        {},
        "-666, which looks like a code",
        [({"missing_values": [-666]}, N), ({"missing_values": []}, N)],
    ),
    "9999 beside 4000": (
        X,
        with_times(9999, 9999, 9999, 4000, scale=12),
        {},
        "9999 for the sample",
        [({"missing_values": [9999]}, N - 3), ({"missing_values": []}, N)],
    ),
    "999 within the range": (X, with_times(*[999] * 5, scale=12), {}, "999 for", [({"missing_values": [999]}, N - 5)]),
    "a true 999": (X, with_times(999), {}, "999 for the sample", [({"missing_values": []}, N)]),
    "negative times": (X, with_times(-7, -1), {}, r"= \[-7, -1\]", [({"missing_values": [-7, -1]}, N - 2)]),
    "a word among times": (X, with_times("lost"), {}, "'lost'", [({"missing_values": ["lost"]}, N - 1)]),
    "times like years": (X, chart(time=1960 + np.arange(N)), {}, "dates", [({"confirm": ["time"]}, N)]),
    "no time for the living": (
        X,
        vital(days_to_last_follow_up=np.nan, days_to_death=lambda t: t.days_to_death.mask(np.arange(N) < 6)),
        VITAL,
        "20 of the 20 censored",
        [({"confirm": ["time"]}, 17)],
    ),
    "last contact first": (
        X,
        vital(days_to_last_follow_up=5.5 + np.arange(N) / 4),
        VITAL | {"time": VITAL["time"][::-1]},
        "Put that column first",
        [({"time": VITAL["time"]}, N), ({"confirm": ["time"]}, N)],
    ),
    "a third status": (X, chart(event=np.arange(N) % 3), {}, "'2'", [({"competing_values": [2]}, N)]),
    "a slip in a status": (
        X,
        chart(event=["**Died of Disease**", "Died of Diseas", *["Died of Disease", "Living"] * 19]),
        {"event_values": ["Died of Disease"]},
        "also holds .*Died of Diseas'",
        [({"confirm": ["event"]}, N)],
    ),
    "tumour with normal": (
        X,
        chart(tissue=half("tumour", "tumour with matched normal")),
        {},
        "may be no tumours",
        [({"where": {"tissue": ["tumour"]}}, 20), ({"confirm": ["tissue"]}, N)],
    ),
    "reference pool": (X, chart(tissue=half("carcinoma", "normal reference pool")), {}, "no tumours", []),
    "two columns disagree": (
        X,
        chart(tissue=half("carcinoma", "normal"), tissue_ch2=half("normal", "carcinoma")),
        {},
        "no tumours",
        [({"confirm": ["tissue", "tissue_ch2"]}, N)],
    ),
    "normal in another column": (
        X,
        chart(group=half("Tumor", "Non-tumor liver")),
        {},
        "'group' calls 20 samples",
        [({"where": {"group": "tumor"}}, 20), ({"confirm": ["group"]}, N)],
    ),
    "only normals": (X, chart(tissue="normal"), {}, "no sample is left", [({"all_samples": True}, N)]),
    "repeated patients": (
        X,
        chart().iloc[np.arange(N) % 30].set_axis(IDS).assign(patient_id=np.arange(N) % 30),
        {},
        "may count twice",
        [({"patient": "patient_id"}, 30), ({"confirm": ["patient_id"]}, N)],
    ),
    **{
        f"repeated {column}": (
            X,
            chart().iloc[np.arange(N) % 30].set_axis(IDS).assign(**{column: np.arange(N) % 30}),
            {},
            "may count twice",
            [({"patient": column}, 30)],
        )
        for column in ("icgc_donor_id", "unique_patient_ID", "cases.submitter_id")
    },
    **{
        f"{column} {normal}": (
            X,
            chart(**{column: half(tumour, normal)}),
            {},
            "may be no tumours",
            [({"where": {column: tumour}}, 20), ({"confirm": [column]}, N)],
        )
        for column, tumour, normal in [
            ("shortLetterCode", "TP", "NT"),
            ("tumor_normal", "T", "N"),
            ("group", "tumor", "control"),
            ("sample_type_id", 1, 11),
            ("is_tumor", 1, 0),
            ("tissue", "HCC", "cirrhotic liver"),
            ("tissue", "tumor", "uninvolved lung"),
            ("tissue", "tumor", "tumor-free liver"),
        ]
    },
    "barcodes in a column": (
        X,
        chart(barcode=[f"TCGA-AB-{i:04}-{kind}" for i, kind in enumerate(half("01A", "11A"))]),
        {},
        "'barcode' calls 20 samples",
        [({"leave_out": IDS[20:]}, 20), ({"confirm": ["barcode"]}, N)],
    ),
    "two endpoints": (
        X,
        chart().rename(columns={"time": "OS.time", "event": "PFI"}),
        {"time": "OS.time", "event": "PFI"},
        "different endpoints",
        [({"confirm": ["time"]}, N)],
    ),
    "yes for survival": (
        X,
        chart(**{"overall survival": half("yes", "no")}),
        {"event": "overall survival"},
        "those without an event",
        [({"event_values": ["no"]}, N)],
    ),
    "a code among statuses": (
        X,
        chart(event=lambda t: t.event.mask(EVERY_TENTH, -99)),
        {"event_values": [1]},
        "-99, which would count as censored",
        [({"missing_values": [-99]}, N - 4), ({"missing_values": []}, N)],
    ),
    "ratios": (2 ** (X - 8), chart(), {}, "looks unlogged", [({"scale": "linear"}, N), ({"scale": "log"}, N)]),
    "small FPKMs": (
        (4 * 2 ** (0.9 * (X - 8))).clip(upper=24),
        chart(),
        {},
        "looks unlogged",
        [({"scale": "linear"}, N), ({"scale": "log"}, N)],
    ),
    "a failed sample": (
        X.mul(np.arange(N) > 0, axis=0),
        chart(),
        {},
        "one value for all genes",
        [({"leave_out": IDS[:1]}, N - 1), ({"confirm": ["scale"]}, N)],
    ),
    **{
        f"status {name}": (
            X,
            chart(**{name: codes}),
            {"event": name},
            "those without",
            [({"event_values": codes[:1]}, N)],
        )
        for name, codes in [
            ("status (dead=0)", half(0, 1)),
            ("os (0-dead)", half(0, 1)),
            ("relapse_free_status", half("no", "yes")),
        ]
    },
    "the living as events": (
        X,
        chart(event=half("Dead", "Alive")),
        {"event_values": ["Alive"]},
        "the living would have the event",
        [({"event_values": ["Dead"]}, N), ({"confirm": ["event"]}, N)],
    ),
    "a cause of death": (
        X,
        chart(event=["Dead of disease"] * 2 + ["Dead", "Alive"] * 19),
        {"event_values": ["Dead"]},
        "also holds 'Dead of disease'",
        [({"event_values": ["Dead", "Dead of disease"]}, N), ({"competing_values": ["Dead of disease"]}, N)],
    ),
    **{
        f"{time} with {event}": (
            X,
            chart().rename(columns={"time": time, "event": event}),
            {"time": time, "event": event},
            "different endpoints",
            [({"confirm": ["time"]}, N)],
        )
        for time, event in [
            ("Overall Survival (Months)", "Disease Free Status"),
            ("RFS_MONTHS", "vital_status"),
            ("days_to_death", "recurrence_status"),
        ]
    },
    "normal among diagnoses": (
        X,
        chart(histology=half("ADC", "Normal")),
        {},
        "may be no tumours",
        [({"where": {"histology": "ADC"}}, 20), ({"confirm": ["histology"]}, N)],
    ),
    **{
        f"{name} beside a table": (
            X.set_axis([f"KRT{number + 1}" for number in range(X.shape[1])], axis=1).assign(**{name: values}),
            chart(),
            {},
            f"'{name}' would count as genes",
            [({"not_genes": [name]}, N), ({"confirm": [name]}, N)],
        )
        for name, values in [
            ("TTR", RELAPSE / 30),
            ("FU2", np.log(chart().time) + X.G0 / 20),
            ("ImmuneScore", X.G0 / 2),
            ("cluster", np.arange(N) % 3),
        ]
    },
    **{
        f"whole numbers under {name}": (
            X.join(chart()).assign(**{name: np.arange(N) % 7}),
            None,
            {},
            f"'{name}' would count as genes, but look clinical",
            [({"not_genes": [name]}, N), ({"confirm": [name]}, N)],
        )
        for name in ("PGR", "G77", "ENSG00000082175")
    },
    "a risk score": (
        X.join(chart()).assign(riskScore=X.G0 / 3),
        None,
        {},
        "'riskScore' would count as genes",
        [({"not_genes": ["riskScore"]}, N), ({"confirm": ["riskScore"]}, N)],
    ),
    "a time to relapse": (X.join(chart()).assign(T2=RELAPSE / 30), None, {}, "'T2'", [({"not_genes": ["T2"]}, N)]),
    "the time itself": (X.assign(FU=chart().time), chart(), {}, "equal the time", [({"not_genes": ["FU"]}, N)]),
}


@pytest.mark.parametrize("case", STOPS)
def test_each_stop_names_the_keys_that_settle_it(study_of, case):
    x, table, keys, words, ways = STOPS[case]
    with pytest.raises(jo.InputError, match=words) as stop:
        study_of((x, table, keys))
    for settling, patients in ways:
        assert all(key in str(stop.value) for key in settling)
        assert len(study_of((x, table, keys | settling))["A"]) == patients


@pytest.mark.parametrize(
    ("tumour", "normal"),
    [("P{}T", "P{}N"), ("T{}", "N{}"), ("C3L-{}", "C3L-{}.N"), ("P{}_tumor", "P{}_normal"), ("P{}", "GTEX-{}-SM")],
)
def test_ids_that_mark_normal_tissue_stop(study_of, tumour, normal):
    ids = [pattern.format(i % 20) for i, pattern in enumerate(half(tumour, normal))]
    data = X.set_axis(ids), chart().set_axis(ids)
    with pytest.raises(jo.InputError, match=r'by their ids, 20 samples.*leave_out.*confirm = \["sample"\]'):
        study_of((*data, {}))
    assert len(study_of((*data, {"leave_out": ids[20:]}))["A"]) == 20
    assert len(study_of((*data, {"confirm": ["sample"]}))["A"]) == N


def test_ordinary_columns_and_ids_pass_for_no_tissue(study_of):
    ids = [f"N{i}" for i in range(N)]
    normals = [f"TCGA-AB-{i:04}-10A" for i in range(N)]
    table = chart(smoker=half("Y", "N"), arm=half("control", "drug"), tissue="HCC in cirrhosis", blood=normals)
    assert len(study_of((X.set_axis(ids), table.set_axis(ids), {}))["A"]) == N


NUMBERED = X.set_axis(range(1, N + 1))
SHUFFLED = chart().set_axis(NUMBERED.index).sample(frac=1, random_state=0)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("columns", [["array", "time", "event"], ["time", "event", "age", "ID"]])
def test_numbered_samples_are_not_joined_to_row_numbers(study_of, start, columns):
    table = SHUFFLED.assign(array=SHUFFLED.index, ID=SHUFFLED.index)[columns].set_axis(range(start, N + start))
    cohort = study_of((NUMBERED, table, {}))["A"]
    assert cohort.time[list(map(str, SHUFFLED.index))].tolist() == SHUFFLED.time.tolist()


@pytest.mark.parametrize("start", [0, 1])
def test_a_running_number_beside_numbered_ids_stops(study_of, start):
    table = SHUFFLED.assign(No=range(1, N + 1), chip=SHUFFLED.index)[["No", "chip", "time", "event"]]
    table = table.set_axis(range(start, N + start))
    with pytest.raises(jo.InputError, match=r"both 'No' and 'chip'.*key sample"):
        study_of((NUMBERED, table, {}))
    cohort = study_of((NUMBERED, table, {"sample": "chip"}))["A"]
    assert cohort.time[list(map(str, SHUFFLED.index))].tolist() == SHUFFLED.time.tolist()


def test_a_count_that_covers_the_numbers_of_a_few_samples_is_no_id(study_of):
    table = SHUFFLED.assign(nodes=np.arange(N) % 8)[["nodes", "time", "event"]]
    cohort = study_of((NUMBERED[:6], table, {}))["A"]
    assert cohort.time.tolist() == SHUFFLED.time.sort_index()[:6].tolist()


def test_rows_counted_from_0_are_not_samples_numbered_from_1(study_of):
    with pytest.raises(jo.InputError, match="counted from 0"):
        study_of((NUMBERED, SHUFFLED.reset_index(drop=True), {}))


def test_an_array_in_the_order_of_another_table_stops():
    table = chart().iloc[::-1]
    with pytest.raises(jo.InputError, match=r"time is an array.*another order"):
        jo.Cohort("A", X, table, time=table.time.to_numpy())
    assert jo.Cohort("A", X, table, time=chart().time.to_numpy()).time.tolist() == chart().time.tolist()


def test_row_numbers_of_an_anndata_are_no_genes():
    anndata = pytest.importorskip("anndata")
    var = pd.DataFrame({"gene_name": X.columns}, [str(i) for i in range(X.shape[1])])
    cohort = jo.Cohort("A", anndata.AnnData(X.to_numpy(), chart(), var))
    pd.testing.assert_frame_equal(cohort.expression, jo.Cohort("A", X, chart()).expression)


@pytest.mark.parametrize("name", ["/data/bam/{}.bam", "star/{}_Aligned.sortedByCoord.out.bam", "{}.CEL.gz"])
def test_samples_may_be_named_by_their_files(study_of, name):
    assert study_of((X.rename(index=name.format), chart(), {}))["A"].time.tolist() == chart().time.tolist()


def test_library_sizes_and_dates_that_r_rewrote_are_no_genes(study_of):
    x = X.assign(**{"library_size": X.G0 + 1, "X1.Mar": X.G1 + 1})
    assert set(study_of((x, chart(), {}))["A"].genes) == set(X.columns)


@pytest.mark.parametrize("column", ["survival (yrs)", "fu_wks", "OS (year)", "os_day"])
def test_a_shortened_unit_in_the_name_of_the_time_counts(study_of, column):
    with pytest.raises(jo.InputError, match="seems to hold"):
        study_of((X, chart().rename(columns={"time": column}), {"time": column}), time_unit="months")
    assert study_of((X, chart(os_5_year=chart().time), {"time": "os_5_year"}), time_unit="months")


AGE = chart(1).age


@pytest.mark.parametrize(
    ("ages", "words"), [(AGE.mask(EVERY_TENTH, AGE * 365), "units may differ"), ((AGE > 60) * 1, "only 0 and 1")]
)
def test_ages_partly_in_days_or_cut_into_groups_stop(study_of, ages, words):
    cohorts = (X, chart(age=ages), {}), (expression(1), chart(1), {})
    with pytest.raises(jo.InputError, match=words):
        study_of(*cohorts, covariates=["age"])
    assert study_of(*cohorts, covariates=["age"], confirm=["age"])["A"].clinical.age.tolist() == ages.tolist()


def test_labels_that_reverse_0_and_1_are_read():
    pytest.importorskip("rdata")
    cohort = jo.Cohort("A", X[:4], Path(__file__).parents[1] / "reference/labelled_status.rds")
    assert cohort.event.tolist() == [True, True, False, True]
    assert cohort.clinical.treated.tolist() == [0, 1, 1, 0]


COVARIATE_STOPS = {
    "days": (AGE * 365.25, AGE, "units may differ", {"divide_by": {"x": 365.25}}),
    "days before diagnosis": (AGE * -365.25, AGE, "units may differ", {"divide_by": {"x": -365.25}}),
    "999": (AGE.mask(EVERY_TENTH, 999), AGE, "code for a missing", {"missing_values": [999]}),
    "-1": (AGE.mask(EVERY_TENTH, -1), AGE, "code for a missing", {"missing_values": {"x": -1}}),
    "9 among grades": ((AGE % 3 + 1).mask(EVERY_TENTH, 9), AGE % 3 + 1, "code for a", {"missing_values": [9]}),
    "1 and 2": (AGE % 2 + 1, AGE % 2, "1 and 2", {"recode": {"x": {"1": 0, "2": 1}}}),
    "roman": (half("I", "II"), half("G1", "G2"), "other spellings", {"recode": {"x": {"I": "G1", "II": "G2"}}}),
    "one category shared": (
        ["Stage I", "Stage II", "Stage I", "other"] * 10,
        ["I", "II", "I", "other"] * 10,
        "other spellings",
        {"recode": {"x": {"Stage I": "I", "Stage II": "II"}}},
    ),
    "shortened": (half("ductal", "lob"), half("ductal", "lobular"), "'lob'", {"recode": {"x": {"lob": "lobular"}}}),
}


@pytest.mark.parametrize("case", COVARIATE_STOPS)
def test_covariates_are_checked(study_of, case):
    odd, usual, words, keys = COVARIATE_STOPS[case]
    first, second = (X, chart(x=odd)), (expression(1), chart(1, x=usual), {})
    with pytest.raises(jo.InputError, match=words) as stop:
        study_of((*first, {}), second, covariates=["x"])
    assert all(key in str(stop.value) for key in keys)
    settled = study_of((*first, keys), second, covariates=["x"])
    known = settled["A"].clinical.x.dropna()
    assert len(known) >= 36
    assert known.tolist() == pytest.approx(settled["B"].clinical.x[known.index].tolist())
    assert study_of((*first, {}), second, covariates=["x"], confirm=["x"])["A"].clinical.x.tolist() == list(odd)
    with pytest.raises(jo.InputError, match=words):
        study_of((*first, {}), second).with_covariates(["x"])


@pytest.mark.parametrize(
    ("short", "full"),
    [(("M", "F"), ("male", "female")), (("+", "-"), ("Positive", "Negative")), (("Y", "N"), ("yes", "no"))],
)
def test_standard_abbreviations_are_matched(study_of, short, full):
    cohorts = [(X, chart(x=half(*words)), {}) for words in (short, full)]
    for study in (study_of(*cohorts, covariates=["x"]), study_of(*cohorts).with_covariates(["x"])):
        assert study.view().covariates.x.tolist() == half(*full) * 2


def test_years_among_months(study_of):
    months, years = (X, chart(), {}), (X, chart(1, time=lambda t: t.time / 8))
    with pytest.raises(jo.InputError, match=r"^The median time is \S+ in 'C'.*time_unit"):
        study_of(months, months, (*years, {}), time_unit="months")
    study = study_of(months, months, (*years, {"time_unit": "years"}), time_unit="months")
    np.testing.assert_allclose(study["C"].time, years[1].time * 12)
    np.testing.assert_allclose(jo.Study(study, time_unit="years")["C"].time, years[1].time)


@pytest.mark.parametrize("column", ["tissue:ch1", "sample_type.samples", "samples.tissue_type", "Specimen Type"])
@pytest.mark.parametrize("label", ["NAT", "Normal - tissue adjacent to primary", "Cell Lines"])
def test_standard_labels_leave_samples_out(column, label):
    assert list(jo.Cohort("A", X, chart(**{column: half("Primary Tumor", label)})).samples) == IDS[:20]


@pytest.mark.parametrize(
    "columns",
    [
        {"tissue": "normal reference pool"},
        {"pam50": half("Normal", "Basal")},
        {"cancer_status": half("TUMOR FREE", "WITH TUMOR")},
        {"patient": np.arange(N) % 2},
    ],
)
def test_ordinary_columns_change_nothing(columns):
    assert len(jo.Cohort("A", X, chart(**columns))) == N


def test_barcodes_keep_one_primary_tumour():
    ends = ["09A", "04A", "14A", "50A"]
    ids = [f"TARGET-20-PAAAA{letter}-{end}" for letter in "ABCDE" for end in ends]
    ids += [
        f"TCGA-AA-000{digit}-{end}" for digit in range(5) for end in ("61A", "60A", "50A", "01A" if digit else "11A")
    ]
    cohort = jo.Cohort("A", X.set_axis(ids), chart().set_axis(ids))
    assert [sample[-3:] for sample in cohort.samples] == ["09A"] * 5 + ["01A"] * 4


def test_of_a_persons_samples_the_tumour_stays_even_without_an_outcome():
    table = pd.DataFrame({"person": np.arange(N) % 20, "tissue": half("normal", "tumour")}, IDS)
    assert list(jo.Cohort("A", X, table, patient="person").samples) == IDS[20:]


def test_a_status_that_contradicts_its_time_is_left_out(study_of):
    table = vital()
    table.loc["s00", "days_to_death"] = 400
    table.loc["s01", ["days_to_death", "days_to_last_follow_up"]] = [np.nan, 3]
    cohort = study_of((X, table, VITAL))["A"]
    assert list(cohort.samples) == IDS[2:]
    assert "contradicts 'days_to_death', 'days_to_last_follow_up' left out: 's00', 's01'" in cohort.notes[-1]


def test_death_of_another_cause_may_have_its_day(study_of, tmp_path):
    table = vital(vital_status=["Alive", "cancer", "Alive", "other"] * 10)
    study = study_of((X, table, VITAL | {"event_values": ["cancer"], "competing_values": ["other"]}))
    for cohort in (study["A"], jo.read_study(jo.write_study(study, tmp_path / "again"))["A"]):
        assert cohort.event.tolist() == [0, 1, 0, 0] * 10
        assert cohort.outcome.competing.tolist() == [False, False, False, True] * 10
    with pytest.raises(jo.InputError, match="competing_values names 'others'"):
        study_of((X, table, VITAL | {"event_values": ["cancer"], "competing_values": ["others"]}))


@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("progression", "no progression"),
        ("uncensored", "censored"),
        ("cause of death 1", "cause of death 2"),
        ("R+", "R-"),
    ],
)
def test_a_denial_is_no_slip_of_the_pen(event, other):
    assert jo.Cohort("A", X, chart(event=half(event, other)), event_values=event).outcome.events == 20


def test_each_endpoint_has_its_competing_values():
    endpoints = {"all": {"event_values": [1, 2]}, "specific": {"event_values": [1], "competing_values": [2]}}
    made = {e: jo.Cohort("A", X, chart(event=np.arange(N) % 4 % 3), endpoints=endpoints, endpoint=e) for e in endpoints}
    assert (made["all"].outcome.events, made["all"].outcome.competing) == (20, None)
    assert (made["specific"].outcome.events, made["specific"].outcome.competing.sum()) == (10, 10)


def test_repeated_rows_are_read_where_the_columns_in_use_agree(study_of):
    again = chart(time="'--", drug="B", age=lambda t: t.age + EVERY_TENTH, primary=False)
    table = pd.concat([again, chart(drug="A", primary=True)])
    assert study_of((X, table, {}))["A"].time.tolist() == chart().time.tolist()
    with pytest.raises(jo.InputError, match=r"'s00', 's10'.* differ in the column 'age'.*where"):
        study_of((X, table, {}), covariates=["age"])
    chosen = study_of((X, table, {"where": {"primary": True}}), covariates=["age"])
    assert chosen["A"].clinical.age.tolist() == chart().age.tolist()


@pytest.mark.parametrize(
    ("name", "sample", "prefixes", "expected"),
    [
        ("two_rows", "case_submitter_id", ("", ""), (375, 132)),
        ("many_rows", "cases.submitter_id", ("demographic.", "diagnoses."), (455, 102)),
    ],
)
def test_gdc_downloads(name, sample, prefixes, expected):
    path = shared_data("formats") / f"gdc_clinical_{name}.tsv.gz"
    ids = pd.read_csv(path, sep="\t", usecols=[sample])[sample].unique() + "-01A"
    x = pd.DataFrame({"G1": np.linspace(1, 9, len(ids))}, ids)
    time = [f"{prefixes[0]}days_to_death", f"{prefixes[1]}days_to_last_follow_up"]
    cohort = jo.Cohort("A", x, path, time=time, event=f"{prefixes[0]}vital_status")
    assert (len(cohort), cohort.outcome.events) == expected


def test_all_problems_come_in_one_error(read, tmp_path):
    X.T.to_csv(tmp_path / "logged.csv")
    chart(time=lambda t: t.time * 30, age=lambda t: t.age.mask(EVERY_TENTH, 999)).to_csv(tmp_path / "days.csv")
    chart(event=np.arange(N) % 3).to_csv(tmp_path / "coded.csv")
    others = "".join(
        f'[cohorts.{name}]\nexpression = "{matrix}.csv"\nclinical = "{table}.csv"\n'
        for name, matrix, table in [("D", "logged", "days"), ("E", "absent", "days"), ("F", "logged", "coded")]
    )
    with pytest.raises(jo.InputError) as stop:
        read(RAW.T.to_csv(), chart().to_csv(), others, 'covariates = ["age"]')
    first, *lines = str(stop.value).splitlines()
    assert first == "The input has 5 problems:"
    for words, line in zip(["unlogged", "no such file", "event_values", "units may", "999"], lines, strict=True):
        assert words in line
    with pytest.raises(jo.InputError, match=r"(?s)2 problems.*C\.evnt.*C\.scale"):
        read(keys='evnt = "x"\nscale = "ln"')
    with pytest.raises(jo.InputError, match=r"(?s)2 problems.*unlogged.*No cohort has the covariate 'aeg'"):
        read(RAW.T.to_csv(), chart().to_csv(), top='covariates = ["aeg"]')


def test_a_cohort_that_joins_a_study_again_gets_its_unit_again():
    cohort = jo.Cohort("A", X, chart(), time_unit="months")
    study = jo.Study([cohort], time_unit="years")
    np.testing.assert_allclose(study.with_cohorts([cohort])["A"].time, chart().time / 12)


def test_counts_are_kept_and_repeated_genes_summed(study_of):
    counts = RAW.round().astype(int).rename(columns={"G1": "G0"})
    expected = counts.T.groupby(level=0).sum().T
    cohort = study_of((counts, chart(), {"scale": "counts"}))["A"]
    logged = study_of((np.log2(counts + 1).round(6), chart(), {"scale": "log-counts"}))["A"]
    np.testing.assert_allclose(logged.expression, cohort.expression, atol=1e-5)
    for kept in (cohort.counts, logged.counts):
        assert kept.values.dtype == np.float32
        pd.testing.assert_frame_equal(kept.frame(), expected, check_dtype=False)


def test_large_and_fractional_counts_stay_exact():
    for counts in (RAW, RAW.round() + 2**24, (RAW.round() + 2**23).rename(columns={"G1": "G0"})):
        expected = counts.T.groupby(level=0).sum().T
        np.testing.assert_array_equal(jo.Cohort("A", counts, scale="counts").counts.frame(), expected)


def test_the_places_of_gaps_are_kept(study_of):
    counts = RAW.round()
    counts.iloc[3, 5] = np.nan
    cohort = study_of((counts, chart(), {"scale": "counts"}))["A"].subset(np.arange(2, 9))
    gaps = pd.DataFrame(cohort.imputed.T, cohort.samples, cohort.genes).stack()
    assert gaps[gaps].index.tolist() == [("s03", "G5")]
    assert 50 < cohort.counts.frame().loc["s03", "G5"] < 1500


def test_a_code_for_the_chart_leaves_counts_alone(study_of):
    counts = RAW.round().assign(G0=999)
    assert study_of((counts, chart(event=1), {"scale": "counts", "missing_values": [999, 0]}))["A"].imputed is None


def test_the_outcome_among_the_genes_is_no_gene(study_of):
    assert list(study_of((X.join(chart()), None, {}))["A"].genes) == sorted(X)
    assert "AGE" in study_of((X.assign(AGE=X.G0, time=chart().time, event=1), None, {"confirm": ["AGE"]}))["A"].genes


def test_split_by_and_gene_matching(study_of):
    old, new = (X.rename(columns={"G0": name}) for name in ("SEPT9", "SEPTIN9"))
    cohorts = (old, chart(site=half("x", "y")), {"split_by": "site"}), (new, chart(), {})
    study = study_of(*cohorts)
    assert study.table()[["cohort", "n"]].to_numpy().tolist() == [["x", 20], ["y", 20], ["B", N]]
    assert "SEPTIN9" in study.shared_genes()
    assert "SEPTIN9" not in study_of(*cohorts, gene_ids="as-is").shared_genes()
    assert "SEPTIN9" in study.with_cohorts([study["B"], jo.Cohort("new", old, chart())]).shared_genes()


def test_an_anndata_is_a_cohort():
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(X.to_numpy(), chart(), pd.DataFrame(index=X.columns), layers={"raw_counts": RAW.round()})
    assert jo.Cohort("A", data).expression.equals(jo.Cohort("A", X).expression)
    cohort = jo.Cohort("A", data, assay="raw_counts", scale="counts")
    assert cohort.expression.equals(jo.Cohort("A", RAW.round(), scale="counts").expression)
    assert cohort.time.tolist() == chart().time.tolist()


def test_numbers_that_the_user_made_categories_stay_so():
    table = chart(site=pd.Categorical(half(1, 2)), arm=half("1", "2")).astype({"event": "category", "age": str})
    clinical = jo.Cohort("A", X, table).clinical
    assert clinical.site.tolist() == clinical.arm.tolist() == half("1", "2")
    assert clinical.age.tolist() == chart().age.tolist()


def test_keys_in_python_are_checked():
    with pytest.raises(TypeError, match="scael"):
        jo.Cohort("A", X, scael="log")
    with pytest.raises(jo.InputError, match="scale must be one of"):
        jo.Cohort("A", X, scale="ln")
    with pytest.raises(jo.InputError, match="leave_out names 's99'"):
        jo.Cohort("A", X, leave_out="s99")


def test_the_gate_leaves_the_users_data_alone():
    x, table = RAW.copy(), chart(sex=half("M", "f "), age=lambda t: t.age.mask(EVERY_TENTH, 999))
    before = table.copy()
    first = jo.Cohort("A", x, table, scale="linear", missing_values=[999], time_unit="weeks")
    jo.Study([first, jo.Cohort("B", X, chart(sex=half("male", "F")))], time_unit="months", covariates="sex")
    assert x.equals(RAW)
    assert table.equals(before)
    assert (first.time.tolist(), set(first.clinical.sex)) == (table.time.tolist(), {"M", "f"})


def test_every_study_is_of_the_public_classes(example):
    for study in (
        example,
        jo.simulate(genes=10),
        example.with_covariates(["age"]),
        pickle.loads(pickle.dumps(example)),
    ):
        assert type(study) is jo.Study
        assert {type(cohort) for cohort in study} == {jo.Cohort}
