"""Seeded round trips through every format, and the same files cut short."""

import csv
import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, read_expression

import jointomics as jo
from jointomics.io import files
from jointomics.io.formats import block_parser
from jointomics.io.gene_sets import read_gmt
from jointomics.io.tables import read_table


def random_matrix(rng):
    genes, samples = rng.integers(3, 90), rng.integers(2, 7)
    rows = [f"{rng.choice(['g', 'é', 'a b', 'x,y', 'u;v', 'n#'])}{i}" for i in range(genes)]
    return pd.DataFrame(rng.normal(5, 3, (genes, samples)), rows, [f"Sø-{i}" for i in range(samples)]).sort_index()


def messy_text(frame, rng):
    delimiter = rng.choice([*"\t;,"])
    decimal = rng.choice([*".,"]) if delimiter != "," else "."
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    label = [False, "", "id"][rng.integers(3)]
    lines = frame.to_csv(sep=delimiter, decimal=decimal, quoting=int(quoting), index_label=label).splitlines()
    lines.insert(rng.integers(1, len(lines)), rng.choice(["", " ", delimiter * frame.shape[1]]))
    title = rng.choice(["", "\ufeff", "Table 1\n\n", "Table 1" + delimiter * frame.shape[1] + "\n", "# note\n"])
    return (title + "\n".join(lines) + "\n").replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode()


def gct(frame, path):
    table = frame.copy()
    table.insert(0, "Description", "na")
    path.write_text(f"#1.2\n{len(frame)}\t{frame.shape[1]}\n" + table.to_csv(sep="\t", index_label="Name"), "utf-8")


def series(frame, path, characteristics=""):
    ids = "\t".join(f'"{sample}"' for sample in frame)
    table = frame.to_csv(sep="\t", index_label="ID_REF")
    head = f'!Series_title\t"x"\n\n!Sample_geo_accession\t{ids}\n{characteristics}'
    path.write_text(f"{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n", "utf-8")


def h5ad(frame, path):
    import anndata

    obs, var = (pd.DataFrame(index=pd.Index(ids, dtype=object)) for ids in (frame.columns, frame.index))
    anndata.AnnData(frame.to_numpy().T, obs, var).write_h5ad(path)


WRITERS = {
    "x.gct": gct,
    "x_series_matrix.txt": series,
    "x.h5ad": h5ad,
    "x.xlsx": pd.DataFrame.to_excel,
    "x.parquet": pd.DataFrame.to_parquet,
    **dict.fromkeys(["x.csv.gz", "x.csv.bz2", "x.csv.xz"], pd.DataFrame.to_csv),
}


@pytest.mark.parametrize("seed", range(40))
def test_text_as_people_save_it(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(block_parser, "WIDE", seed % 2 * 100)
    rng = np.random.default_rng(seed)
    frame = random_matrix(rng)
    (tmp_path / "x").write_bytes(messy_text(frame, rng))
    assert read_expression(tmp_path / "x")[0].frame().T.equals(frame)
    table = read_table(tmp_path / "x")
    assert table.set_index(table.columns[0]).equals(frame)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(3))
def test_round_trip_and_truncation(tmp_path, name, seed):
    rng, path = np.random.default_rng(seed), tmp_path / name
    frame = random_matrix(rng)
    WRITERS[name](frame, path)
    pd.testing.assert_frame_equal(read_expression(path)[0].frame().T, frame, rtol=1e-15, atol=1e-15)
    data = path.read_bytes()
    for size in rng.integers(len(data) - 25, size=8):
        path.write_bytes(data[:size])
        with pytest.raises(jo.InputError, match=name):
            read_expression(path)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ("gene,s1,s2,s3\nA,1,2,3\nB,4,5", "line 3 .*cut short"),
        ("gene,s1,s2,s3\nA,1,2,3\nB,4,5,", "cut short"),
        ("gene,s1,s2,s3\nA,1,2,3\nB,4,x,6\nC,1,2,3\n", "line 3 .*'x' in the column 's2'"),
        ("gene,s1,s2,s3\nA,1,2,3,4\nB,4,5,6,7\n", "has 5 cells"),
        ('gene,s1,s2,s3\n"A,1,2,3\nB,4,5,6\n', "quote"),
        ("gene\ts1\ts2\ts3\nA\t1,234\t2\t3\n", "'1,234'"),
        ("gene,s1,s1,s3\nA,1,2,3\n", "'s1' are repeated"),
        ("gene,s1,s2,s3\nA,1,-inf,3\n", "infinite"),
        ("", "empty"),
        (gzip.compress(b"1" * 10**8, 9), "limit"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(read, matrix, cause):
    with pytest.raises(jo.InputError, match=f"x.txt.*{cause}"):
        read(matrix)


@pytest.mark.parametrize("wide", [0, 100])
def test_arrow_takes_regular_lines_only(monkeypatch, wide):
    monkeypatch.setattr(block_parser, "WIDE", wide)
    parser = block_parser.BlockParser([0], [1, 2], ";", ",")
    ids, values = parser.parse('"a";;1,5\n\nb ;N/A;\n')
    assert ids == [["a", "b"]]
    np.testing.assert_equal(values, [[np.nan, 1.5], [np.nan, np.nan]])
    assert parser.parse("a;1\nb;1;2;3\n") is None


def test_the_limit_counts_unpacked_bytes(tmp_path):
    (tmp_path / "x").write_bytes(gzip.compress(b"a,b\n" * 1000))
    with pytest.raises(jo.InputError, match="over 500 bytes when unpacked"):
        list(files.text_blocks(tmp_path / "x", 500))


def test_geo_characteristics_go_by_key(read, tmp_path):
    frame, line = pd.DataFrame({"s1": [1.0], "s2": [2.0]}, ["A"]), "!Sample_characteristics_ch1\t"
    series(frame, tmp_path / "geo", f'{line}"grade: 2"\t"os: 12"\n{line}"os: 30"\t""\n')
    clinical = read((tmp_path / "geo").read_bytes(), None, outcomes=False).clinical
    np.testing.assert_equal(clinical[["os", "grade"]].to_numpy(), [[30, 2], [12, np.nan]])
    series(frame[:0], tmp_path / "geo")
    with pytest.raises(jo.InputError, match=r"no expression values.*supplementary"):
        read_expression(tmp_path / "geo")


def test_r_objects(read):
    data = (REFERENCE / "expression_set.rds").read_bytes()
    cohort = read(data, None)
    assert cohort.expression.to_dict("list") == {"A": [0.75, 2.75], "B": [1.5, 3.5]}
    assert cohort.event.tolist() == [1, 0]
    with pytest.raises(jo.InputError, match="dates"):
        read(data, None, 'time = "seen"')
    with pytest.raises(jo.InputError, match="cut short"):
        read(gzip.decompress(data)[:-300], None)
    workspace = REFERENCE / "expression_set.rda"
    with pytest.raises(jo.InputError, match="object to one of 'set', 'x', 'frame'"):
        read_expression(workspace)
    for name in ("x", "frame"):
        assert read_expression(workspace, object=name)[0].values[0].tolist() == [0.5, 2.5, 4.5]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(jo.InputError, match="pip install rdata"):
        read_expression(REFERENCE / "expression_set.rds")


def test_gene_sets(tmp_path):
    (tmp_path / "s.gmt").write_bytes(b"\xef\xbb\xbfone\tna\tA\t B\tA\t\r\n\r\ntwo\t\tC\r\n")
    assert read_gmt(tmp_path / "s.gmt") == {"one": ["A", "B"], "two": ["C"]}
