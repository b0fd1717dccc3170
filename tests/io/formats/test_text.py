"""Text as programs and people write it, and as damage leaves it."""

import contextlib
import re

import numpy as np
import pytest
from helpers import shared_data

import jointomics as jo
from jointomics.io import files
from jointomics.io.formats import block_parser
from jointomics.io.formats.detect import read_raw_matrix, read_text_table
from jointomics.io.gene_sets import read_gmt
from jointomics.io.statistic_columns import without_statistics
from jointomics.io.tables import read_table

GCT = "#1.3\n2\t2\t1\t1\nid\tsymbol\tZoë\tb\nage\t-666\t-666\t61\nA\t-666\t1.5\t-666\nB\tx\t2\t3\n"
SERIES = (
    '!Sample_geo_accession\t"Zoë"\t"b"\n{}'
    "!series_matrix_table_begin\nID_REF\tZoë\tb\nA\t1.5\tnull\nB\t2\t3\n!series_matrix_table_end\n"
)


@pytest.fixture
def saved(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "x").write_bytes(text.encode(encoding))
        return tmp_path / "x"

    return saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("text", ["gene\tZoë\tb\r\nA\t1.5\t\r\nB\t2\t3\r\n", GCT, SERIES.format("")], ids=range(3))
def test_encodings(saved, text, encoding):
    matrix = read_raw_matrix(saved(text, encoding))
    assert matrix.columns == ["Zoë", "b"]
    np.testing.assert_equal(matrix.values, [[1.5, np.nan], [2, 3]])


def test_an_accent_far_down_a_file(saved, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 1000)
    assert read_raw_matrix(saved("gene,a,b\n" + "G,1,2\n" * 2000 + "Š€é,1,2\n", "windows-1252")).rows[-1] == "Š€é"


@pytest.mark.parametrize(
    "text",
    [
        "s1\nA|1\t1.5\nB|2\t2955\n",  # CleverCSV finds no separator here
        "s1\nA|1;1,5\nB|2;2955\n",  # and csv.Sniffer none in these
        "Table 1, expression\n\ngene\ts1\nA|1\t1.5\nB|2\t2955\n",
        'gene,s1\nA|1,1.5\nB|2,"2,955.0"\n',
        "gene;s1\nA|1;1,5\nB|2;2.955,0\n",
        "gene;s1\nA|1;1,5\nB|2;2\N{NO-BREAK SPACE}955\n",
        "gene;s1\nA|1;1.5\nB|2;2'955\n",
        "gene\ts1\nA|1\t\uff11\uff0e\uff15\nB|2\t2955\n",
    ],
)
def test_separators(saved, text):
    matrix = read_raw_matrix(saved(text))
    assert (matrix.rows, matrix.columns, matrix.values.tolist()) == (["A|1", "B|2"], ["s1"], [[1.5], [2955]])


def test_one_clear_number_settles_the_thousands_of_a_table(saved):
    table = read_table(saved("id\tdays\tcost\na\t1,234\t2,955.0\nb\t431\t12.5\n"))
    assert table[["days", "cost"]].to_numpy().tolist() == [[1234, 2955], [431, 12.5]]
    counts = "gene\ta\tb\nA\t431\t2.155\nB\t1.054\t{}\n"
    assert read_raw_matrix(saved(counts.format("1.200.300"))).values.tolist() == [[431, 2155], [1054, 1_200_300]]
    with pytest.raises(jo.InputError, match="may separate thousands"):
        read_raw_matrix(saved(counts.format("12")))
    assert read_raw_matrix(saved("id\ttime\tA\na\t431\t2.155\nb\t12\t8.100\n")).values[0].tolist() == [431, 2.155]


def test_the_kernel_gives_the_nearest_float_or_gives_up():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-4, 9, 3000)
    cells = [format(number, spec) for number in numbers for spec in ("", ".4f", ".15g", ".17e", ".0f")]
    parser = block_parser.BlockParser([1], [0], "\t", ".")
    rows = parser._by_kernel("".join(f'{cell}\t"é\t"\n' for cell in cells if abs(float(cell)) > 1e-4))
    assert rows.values[:, 0].tolist() == [float(cell) for cell in cells if abs(float(cell)) > 1e-4]
    assert set(rows.text[0]) == {"é\t"}
    assert np.isnan(parser._by_kernel("NA\ta\n\tb").values).all()
    tie = "9007199254740993"  # halfway between two floats
    for cell in (tie, "1e-300", "1" * 30, "1e", "-", "1.2.3", "1,5", "NAN", " 1", "1\t2"):
        assert parser._by_kernel(f"{cell}\ta\n") is None
    for lines in ('1\t"a\n', '1\ta"b\n', "1\n", "1\ta\n\n2\tb\n"):
        assert parser._by_kernel(lines) is None


@pytest.mark.parametrize(
    ("text", "keys", "ids", "columns"),
    [
        ("X,gene,a,b\n7,A,1,2\n3,B,3,4\n", {}, "gene", "ab"),
        (",Unnamed: 0,a,b,name\n0,7,1,2,A\n1,3,3,4,B\n", {}, "name", "ab"),
        (",sex,a,b\n101,F,1.5,2\n102,F,3,4\n103,F,5,6\n", {}, "", "ab"),
        (",V1,V2,gene\n8,5,2,A\n9,7,4,B\n", {}, "gene", ["V1", "V2"]),
        (",x,y\n7157,5,2\n2099,7,4\n", {}, "", "xy"),
        (",gene,a,b\n0,A,1,2\n0,B,3,4\n7.1,C,5,6\n", {}, "gene", "ab"),
        ("a,b,Entrez_Gene_Id\n1.5,2,7157\n3,4,2099\n", {}, "Entrez_Gene_Id", "ab"),
        ("chr,Description,gene,a,b\n1,first,A,1,2\nX,second,B,3,4\n", {}, "gene", "ab"),
        ("s1,gene,s2\n5,A,2\n7,B,4\n", {}, "gene", ["s1", "s2"]),
        ("Reporter,Symbol,a,b\n5,A,1,2\n7,B,3,4\n", {}, "Reporter", "ab"),
        ("liver,gene,a\n5,A,2\n7,B,4\n", {"gene": "gene"}, "gene", ["liver", "a"]),
        ("liver,gene,a\n5,A,2\n7,B,4\n", {"gene": "liver"}, "liver", "a"),
        ("a,b,old,new\n1.5,2,A,C\n3,4,B,D\n", {"gene": "new"}, "new", "ab"),
        ("site,code,a,b\nu,11,1.5,2\nv,12,3,4\n", {"sample": "Code"}, "code", "ab"),
    ],
)
def test_the_column_of_ids(saved, text, keys, ids, columns):
    matrix = read_raw_matrix(saved(text), **keys)
    assert (matrix.id_header, matrix.columns) == (ids, list(columns))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("thyroid,gene,a\n5,A,2\n7,B,4\n", "Set gene = 'thyroid'"),
        ("a,b,old,new\n1.5,2,A,C\n3,4,B,D\n", "'old', 'new' could hold the ids.*key gene"),
        ("s1,s2\n5,2\n7,4\n", "'s1', holds values"),
        ("G1\t5\t6\nG2\t7\t8\nG3\t1\t2\n", "line 1 holds values"),
        ("gene,a\nA,1\nB,\N{LATIN SMALL LETTER DOTLESS I}nf\nC,2\n", "line 3 .* not a plain number"),
    ],
)
def test_what_is_not_guessed(saved, text, cause):
    with pytest.raises(jo.InputError, match=cause):
        read_raw_matrix(saved(text))


def test_statistics_are_no_samples(saved):
    header = "ID_REF,a.AVG_Signal,a.Detection Pval,SD,Detection.Pval.1,b,Detection Pval,Total,log2FoldChange\n"
    matrix = without_statistics(read_raw_matrix(saved(header + "A,1,2,3,4,5,6,7,8\n")))
    assert (matrix.columns, matrix.values.tolist()) == (["a.AVG_Signal", "b"], [[1, 5]])
    assert "6 columns left out" in matrix.notes[0]


def test_gct_has_its_own_missing_value(saved):
    matrix = read_raw_matrix(saved(GCT))
    assert (matrix.row_table.column(0), matrix.column_table.column(0)) == (["", "x"], ["", "61"])


def test_geo_keys_and_wrapped_lines(saved):
    field = "!Sample_characteristics_ch1"
    lines = (
        f'{field}\t"dfs (free; or not: 0): yes"\t"dfs (free; or not: 0): no; sure; age: 61"\n'
        f'{field}\t"ER;PR: +"\n{field}\t"ER;PR: -"\n'
        '!Sample_title\t"two\nlines"\t"one"\n!Sample_description\t"of which sample?"\n'
    )
    assert read_text_table(saved(SERIES.format(lines)))[0].text.to_dict("list") == {
        "geo_accession": ["Zoë", "b"],
        "dfs (free; or not: 0)": ["yes", "no; sure"],
        "age": ["", "61"],
        "ER;PR": ["+", "-"],
        "title": ["two lines", "one"],
    }
    with pytest.raises(jo.InputError, match="1 cells for 2 samples"):
        read_text_table(saved(SERIES.format(f'{field}\t"time: 4"\n')))


def test_gmt_has_no_quoting(saved):
    text = 'S1\t\tA\tB\t\nS2\t"Basal" genes\tA\t"C"\nS3\t5" end\tD\n'
    assert read_gmt(saved(text)) == {"S1": ["A", "B"], "S2": ["A", "C"], "S3": ["D"]}


def test_gdc_clinical_download():
    table = read_table(shared_data("formats/gdc_clinical_two_rows.tsv.gz"))
    assert table.shape == (754, 154)
    assert table.drop_duplicates("case_submitter_id")["days_to_death"].gt(-1).sum() == 132


@pytest.mark.parametrize(
    "text",
    [
        GCT,
        SERIES.format('!Sample_characteristics_ch1\t"a: 1"\t"a=2"\n'),
        ';gene;a\n1;A;1,5\n3;"B";NA\n',
        "A\t1\nB\t2\n",
    ],
    ids=range(4),
)
def test_damage_ends_in_a_result_or_an_input_error(saved, text):
    rng = np.random.default_rng(0)
    pieces = [*'\t,; \n"#-.0:!', "", "", "NA", "1e999", "1,234", "²", "gene"]
    for _ in range(60):
        cells = re.split(r"([\t;\n])", text)
        for position in rng.integers(len(cells), size=3):
            cells[position] = rng.choice(pieces)
        with contextlib.suppress(jo.InputError):
            matrix = read_raw_matrix(saved("".join(cells)))
            assert matrix.values.shape == (len(matrix.rows), len(matrix.columns))
        with contextlib.suppress(jo.InputError):
            assert len(read_table(saved("".join(cells))).columns)
