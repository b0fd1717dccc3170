import pytest

import jointomics as jo


def matrix(*ids):
    return f"gene,{','.join(ids)}\n" + "".join(f"{g},{','.join(str(i + 1) for i in range(len(ids)))}\n" for g in "AB")


def table(times=(4, 2, 9), events=(1, 0, 1), ids=("s1", "s2", "s3"), header="sample,time,event"):
    return header + "\n" + "".join(f'{i},"{t}",{e}\n' for i, t, e in zip(ids, times, events, strict=True))


def test_rows_are_joined_by_id(read):
    assert read(clinical=table(ids=("s3", "s1", "s2"))).time.to_dict() == {"s1": 2, "s2": 9, "s3": 4}


@pytest.mark.parametrize("clinical", ["time,event\n1,1\n2,0\n3,1\n", table(ids="xyz")])
def test_row_order_is_never_used(read, clinical):
    with pytest.raises(jo.InputError, match=r"holds '[1x]'.*matrix has '1'"):
        read(matrix("1", "2", "3"), clinical)


def test_row_numbers_are_not_ids(read):
    cohort = read(matrix("1", "2", "3"), ",id,time,event\n1,3,30,1\n2,1,10,0\n3,2,20,1\n")
    assert cohort.time.tolist() == [10, 20, 30]


def test_ids_need_not_come_first(read):
    cohort = read("s3,s2,s1,gene\n3,2,1.5,A\n6,5.25,4,B\n", "event,time,sample\n1,4,s1\n0,2.5,s2\n1,9,s3\n")
    assert cohort.expression.equals(read().expression)
    assert cohort.time.equals(read().time)
    with pytest.raises(jo.InputError, match="first column, 's1', holds values"):
        read("s1,s2,s3\n1.5,2,3\n4,5,6\n")


def test_samples_in_rows(read):
    assert read("id,A,B\ns1,1.5,4\ns2,2,5.25\ns3,3,6\n").expression.equals(read().expression)
    both = "id,s1,s2\ns1,1,2\ns2,3,4\n"
    with pytest.raises(jo.InputError, match="both its rows"):
        read(both)
    assert read(both, keys='samples_in = "rows"').expression.loc["s1", "s2"] == 2


def test_clinical_columns_of_a_matrix_are_no_genes(read):
    study = read(
        "id,A,site,time,event,age,B\na,1,x,5,1,60,2\nb,2,X ,6,0,70,3\nc,3,y,7,1,80,4\n", None, 'split_by="site"'
    )
    assert study.table().to_numpy().tolist() == [["x", 2, 1, 2], ["y", 1, 1, 2]]


@pytest.mark.parametrize("rewritten", [0, 1])
def test_ids_rewritten_by_r(read, rewritten):
    ids = [("P.01", "X2.b", "P3"), ("P-01", "2 b", "P3")]
    cohort = read(matrix(*ids[rewritten]), table(ids=ids[1 - rewritten]))
    assert cohort.time.to_dict() == {"P-01": 4, "2 b": 2, "P3": 9}
    assert "as R rewrites" in cohort.notes[0]


def test_both_spellings_are_refused(read):
    with pytest.raises(jo.InputError, match=r"'P-01', 'P\.01'"):
        read(matrix("P.01", "P.02"), table(ids=("P-01", "P.01", "P-02")))


@pytest.mark.parametrize("order", [1, -1])
def test_tcga_keeps_one_primary_tumour(read, order):
    ids = [f"TCGA-AA-000{end}" for end in ("1-11A", "1-01B", "1-01A", "2-06A", "2-01A", "3-01")]
    cohort = read(matrix(*ids[::order]), table(ids=[f"TCGA.AA.000{i}" for i in (1, 2, 3)]))
    assert cohort.time.to_dict() == {ids[2]: 4, ids[4]: 2, ids[5]: 9}
    assert "1 normal sample left out" in " ".join(cohort.notes)


def test_labelled_normal_tissue(read):
    clinical = "id,time,event,Tissue\ns1,1,1,tumor\ns2,1,1,adjacent normal\ns3,2,0,tumor\n"
    assert list(read(clinical=clinical).samples) == ["s1", "s3"]
    assert len(read(clinical=clinical, keys="all_samples = true")) == 3


@pytest.mark.parametrize("events", [("1:DECEASED", "0:LIVING", "dead"), ("TRUE", " Alive", "Dead"), ("yes", "NO", 1.0)])
def test_status_words(read, events):
    assert read(clinical=table(events=events)).event.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "events", [("Dead", "Lost", "Alive"), (1, 2, 1), ("Died of Disease", "Died of Other Causes", "Living")]
)
def test_unclear_status_needs_event_values(read, events):
    with pytest.raises(jo.InputError, match=f"'{events[1]}'.*event_values"):
        read(clinical=table(events=events))
    assert read(clinical=table(events=events), keys=f"event_values = [{events[1]!r}]").event.tolist() == [0, 1, 0]
    with pytest.raises(jo.InputError, match="event_values names 'other'"):
        read(clinical=table(events=events), keys='event_values = ["other"]')


@pytest.mark.parametrize("keys", ["", 'event = "censored"'])
def test_a_censoring_column_is_not_guessed(read, keys):
    with pytest.raises(jo.InputError, match="event_values"):
        read(clinical=table(header="id,time,Censored"), keys=keys)


@pytest.mark.parametrize(
    "date", ["2020-01-0{}", "0{}/02/2020", "{}.2.2020", "{}-Mar-20", "March {}, 2020", "2020010{}", "4400{}", "201{}"]
)
def test_dates_are_not_times(read, date):
    with pytest.raises(jo.InputError, match=r"dates.*duration"):
        read(clinical=table([date.format(day) for day in (1, 2, 3)]))


@pytest.mark.parametrize("time", [-2, "2 months", "1,234"])
def test_a_bad_time_names_its_sample(read, time):
    with pytest.raises(jo.InputError, match="'s2'"):
        read(clinical=table((4, time, 9)))


def test_time_zero_stays_and_missing_is_counted(read):
    cohort = read(clinical=table((0, 5, "[Not Available]")))
    assert cohort.time.tolist() == [0, 5]
    assert "1 sample without a time" in cohort.notes[0]
    assert len(read(clinical=table((0, 5, "[Not Available]")), outcomes=False)) == 3


def test_the_first_present_time_counts(read):
    clinical = "id,death,contact,event\ns1,4,3,1\ns2,,2,0\ns3,NA,9,0\n"
    assert read(clinical=clinical, keys='time = ["death", "contact"]').time.tolist() == [4, 2, 9]


def test_units(read, tmp_path):
    (tmp_path / "d.csv").write_text(table((365.25, 730.5, 1095.75)))
    other = '[cohorts.D]\nexpression = "x.txt"\nclinical = "d.csv"\n'
    with pytest.raises(jo.InputError, match="units may differ"):
        read(clinical=table((12, 24, 36)), keys=other)
    study = read(clinical=table((12, 24, 36)), keys=f'time_unit = "months"\n{other}time_unit = "days"')
    assert study["D"].time.tolist() == study["C"].time.tolist() == [12, 24, 36]


def test_repeated_rows(read):
    assert len(read(clinical=table() + "s1,4,1\n")) == 3
    with pytest.raises(jo.InputError, match="'s1' have several rows"):
        read(clinical=table() + "s1,5,1\n")


def test_patient_and_sample_tables(read, tmp_path):
    (tmp_path / "p.txt").write_text("#a\tb\tc\n#1\t1\t1\nPATIENT_ID\ttime\tevent\nP2\t7\t0\nP1\t3\t1\n")
    samples = "PATIENT_ID\tSAMPLE_ID\nP1\ts1\nP2\ts2\nP2\ts3\n"
    (tmp_path / "s.txt").write_text(samples)
    assert read(clinical=None, keys='clinical = ["p.txt", "s.txt"]').time.to_dict() == {"s1": 3, "s2": 7}


def test_covariates_agree_across_cohorts(read, tmp_path):
    header = "id,time,event,{}\ns1,1,1,{}\ns2,2,0,{}\ns3,3,1,{}\n"
    (tmp_path / "d.csv").write_text(header.format("ER ", "POS", "neg", "neg"))
    other = '[cohorts.D]\nexpression = "x.txt"\nclinical = "d.csv"'
    study = read(clinical=header.format("Er", "pos", " pos", "Unknown"), keys=other, top='covariates = ["er"]')
    assert [cohort.clinical["er"].dropna().tolist() for cohort in study] == [["pos", "pos"], ["pos", "neg", "neg"]]
