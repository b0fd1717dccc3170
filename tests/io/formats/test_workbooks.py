import zipfile

import openpyxl
import pytest

import jointomics as jo
from jointomics.io.formats.detect import read_raw_matrix, read_text_table

ROWS = [["sample", "time", "site"], ["s1", 4, "X"], ["s2", 5, None], ["s3", 6, "Y"]]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    return book


def table_of(book, folder, sheet=None):
    book.save(folder / "x.xlsx")
    table, notes = read_text_table(folder / "x.xlsx", sheet)
    return table.text.to_dict("list"), notes


def test_a_hidden_sheet_is_read_only_by_name(book, tmp_path):
    old = book.create_sheet("old", 0)
    old.append(["sample", "time"])
    old.append(["s1", 99])
    old.sheet_state = "hidden"
    book.active = 1
    assert table_of(book, tmp_path)[0]["time"] == table_of(book, tmp_path, 1)[0]["time"] == ["4", "5", "6"]
    assert table_of(book, tmp_path, "old")[0]["time"] == ["99"]


def test_merged_cells_fill_the_table_but_a_title_stays_one(book, tmp_path):
    book.active.insert_rows(1)
    book.active["A1"] = "Table 1"
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    assert table_of(book, tmp_path)[0] == {"sample": ["s1", "s2", "s3"], "time": ["4", "5", "6"], "site": [*"XXY"]}


def test_a_label_merged_across_samples(tmp_path):
    book = openpyxl.Workbook()
    for row in [["gene", "a", "b", "c"], ["group", "treated", None, "control"], ["G1", 1, 2, 3], ["G2", 4, 5, 6]]:
        book.active.append(row)
    book.active.merge_cells("B2:C2")
    book.save(tmp_path / "x.xlsx")
    assert read_raw_matrix(tmp_path / "x.xlsx").column_table.column(0) == ["treated", "treated", "control"]


def test_a_stray_far_cell_is_refused_before_loading(book, tmp_path):
    book.create_sheet("notes")["XFD1000000"] = "another sheet does not matter"
    book.active["ZZ100000"].number_format = "0.0"  # nor does a cell without a value
    assert table_of(book, tmp_path)[0]["sample"] == ["s1", "s2", "s3"]
    book.active["ZZ100000"] = "x"
    with pytest.raises(jo.InputError, match=r"column ZZ and row 100000.*stray"):
        table_of(book, tmp_path)


def test_formulas_without_a_result_are_counted(book, tmp_path):
    book.active["B2"] = "=2+2"
    assert "1 formula of x.xlsx read as missing" in table_of(book, tmp_path)[1][0]


def test_merged_cells_of_opendocument(tmp_path):
    cell = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'
    rows = [
        cell.format("", "sample") + cell.format("", "site"),
        cell.format("", "s1") + cell.format(' table:number-rows-spanned="2"', "X"),
        cell.format("", "s2") + "<table:covered-table-cell/>",
    ]
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("table", "office", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "x.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table {names} table:name="Data">{body}</table:table>')
    assert read_text_table(tmp_path / "x.ods")[0].column(1) == ["X", "X"]


def test_opendocument(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in ROWS[:2])
    with zipfile.ZipFile(tmp_path / "x.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert read_text_table(tmp_path / "x.ods")[0].text.to_dict("list") == {
        "sample": ["s1"],
        "time": ["4"],
        "site": ["X"],
    }
