from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import jointomics as jo
from jointomics.genes.finder import GeneFinder
from jointomics.genes.renaming import new_names

FILLER = [f"GN{number}" for number in range(20)]
TP53 = [
    *("TP53", "tp53", "P53", "ENSG00000141510", "ENSG00000141510.18", "ENSG00000141510.14_2", "HGNC:11998"),
    *("TP53|7157", "TP53.7157", "TP53_7157", "TP53 (7157)", "TP53..7157.", "7157|TP53", "ENSG00000141510_at"),
    *("ENSG00000141510.18|TP53", "TP53_ENSG00000141510", "TP53 (ENSG00000141510.3)", "TP53|ENSG00000999999"),
    *("gene-TP53", "gene:ENSG00000141510", "TP53|ENSG00000141510.18|protein_coding"),
]


def frame(*ids, header=None):
    return pd.DataFrame([np.arange(len(ids), dtype=float)], columns=pd.Index(ids, name=header))


def matched(*lists, **options):
    """Each list's genes after matching, apart from the filler."""
    frames, _ = jo.match_genes([frame(*ids, *FILLER) for ids in lists], **options)
    return [sorted(set(table.columns) - set(FILLER)) for table in frames]


@pytest.fixture(scope="module")
def hgnc():
    return pd.read_csv(files("jointomics.genes") / "hgnc.tsv.gz", sep="\t", dtype=str)


@pytest.mark.parametrize("spelling", TP53[1:])
def test_a_gene_is_known_by_any_of_its_names(spelling):
    assert matched(["TP53", "only"], [spelling]) == [["TP53", "only"], ["TP53"]]
    assert GeneFinder(pd.Index(["ESR1", spelling])).respell(["TP53"]) == [spelling]
    assert GeneFinder(pd.Index(["ESR1", "TP53"])).respell([spelling]) == ["TP53"]


@pytest.mark.parametrize(
    ("first", "second", "gene"),
    [
        ("SEPT9", "SEPTIN9", "SEPTIN9"),
        ("SEPT9", "ENSG00000184640.3", "SEPTIN9"),
        ("HER2", "ERBB2", "ERBB2"),
        ("HLA.A", "ENSG00000206503", "HLA-A"),
        ("C1ORF77", "C1orf77", "CHTOP"),
        ("HLA-ZA", "HLA.ZA", "HLA-ZA"),
        ("HLA\N{EN DASH}A", "HLA-A", "HLA-A"),
        ("X1007_s_at", "1007_s_at", "1007_s_at"),
        ("ENSMUSG00000059552.13", "ENSMUSG00000059552.9", "ENSMUSG00000059552"),
        ("NM_000546.5", "NM_000546", "NM_000546"),
        ("Trp53", "TRP53", "Trp53"),
        ("Sept9", "SEPT9", "Sept9"),
        ("H2.K1", "H2-K1", "H2-K1"),
    ],
)
def test_two_spellings_become_one_gene(first, second, gene):
    assert matched([first], [second]) == matched([second], [first]) == [[gene], [gene]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["Sept9", "Trp53", "T", "Cdc2"], ["Septin9", "Tp53", "Tbxt", "Cdk1"]),
        (["Sept9", "Trp53"], ["SEPTIN9", "TP53"]),
        (["Dl", "dl", "p53", "ND1"], ["dl", "wg", "N"]),
        (["AC004556.1", "TP53.1"], ["AC004556.3", "TP53"]),
        (["7157", "2099", "52"], ["TP53", "ESR1"]),
        (["probe|7157", "7157_at"], ["TP53"]),
        (["ENSG00000182378.14_PAR_Y"], ["PLCXD1"]),
        (["G2", "G13", "G18"], ["G7", "G20"]),
    ],
)
def test_other_species_probes_and_lookalikes_pass_unharmed(first, second):
    assert matched([*first, "HLA.ZA"], [*second, "HLA-ZA"]) == [sorted([*ids, "HLA-ZA"]) for ids in (first, second)]


def test_numbers_are_entrez_ids_only_where_declared():
    symbols, numbers = frame("TP53", "ESR1"), frame("7157", "2099")
    for frames, _ in (
        jo.match_genes([symbols, frame(7157, 2099, header="GeneID")]),
        jo.match_genes([symbols, frame("X7157", "X2099")], gene_ids={1: "entrez"}),
    ):
        assert frames[1].iloc[0].to_dict() == {"ESR1": 1, "TP53": 0}
    rows = frame(*range(1, 30), header="gene_id")
    assert jo.match_genes([frame("A1BG", "A2M"), rows])[1].empty
    assert jo.match_genes([symbols, frame("SEPT9", "P53")], gene_ids="as-is")[1].empty
    frames, _ = jo.match_genes(
        [symbols, frame("7157", "999999999"), numbers.assign(**{"999999999": 0.0})], gene_ids={1: "entrez"}
    )
    assert frames[1].columns.intersection(frames[2].columns).empty


def test_a_tcga_file_is_read_by_its_numbers():
    tcga = ["TP53|7157", "ESR1|2099", "MLL2|8085", "?|4288"]
    assert matched(tcga, ["TP53"])[0] == ["ESR1", "KMT2D", "MKI67", "TP53"]


def test_an_ambiguous_name_is_never_guessed():
    frames, changes = jo.match_genes({"A": frame("MUM1", "SEPT9", "TP53"), "B": frame("IRF4", "SEPTIN9", "TP53")})
    assert list(frames["A"].columns) == ["MUM1", "SEPTIN9", "TP53"]
    assert changes.to_numpy().tolist() == [
        ["A", "MUM1", "MUM1", "ambiguous", "may be 'IRF4', 'PWWP3A'"],
        ["A", "SEPT9", "SEPTIN9", "former", ""],
    ]
    assert GeneFinder(pd.Index(["IRF4"])).find(["MUM1"]).tolist() == [-1]


def test_old_and_new_symbols_in_one_cohort():
    frames, changes = jo.match_genes([frame("SEPT9", "SEPTIN9"), frame("SEPT9"), frame("SEPTIN9")])
    assert frames[0].iloc[0].to_dict() == {"SEPTIN9": 0.5}
    assert changes["note"].str.startswith("merged").tolist() == [True, True, False]
    # Rows that every cohort tells apart stay apart, and an alias beside its gene is probably another gene.
    assert matched(["SEPT9", "SEPTIN9"], ["sept9", "septin9"]) == [["SEPT9", "SEPTIN9"]] * 2
    assert matched(["SEPT9", "SEPTIN9", "HLA-A"], ["SEPTIN9", "HLA.A"])[0] == ["HLA-A", "SEPT9", "SEPTIN9"]
    assert matched(["HER2", "ERBB2"], ["ENSG00000141736"]) == [["ERBB2", "HER2"], ["ERBB2"]]


def test_ids_that_all_cohorts_spell_alike_stay():
    assert matched(["SEPT9", "HLA.A"], ["SEPT9", "HLA-A"]) == [["HLA-A", "SEPT9"]] * 2
    assert matched(["SEPT9", "TP53"], ["SEPT9", "ESR1"], ["ESR1"])[0] == ["SEPT9", "TP53"]


def test_ids_that_agree_never_load_the_table(monkeypatch):
    monkeypatch.setattr("jointomics.genes.table.hgnc", None)
    ids = pd.Index(["SEPT9", "HLA.A", "TP53"])
    names, matching = new_names({"A": ids, "B": ids[::-1], "C": ids[:1]}, {}, None)
    assert (names, matching.table_date, matching.notes) == ({}, None, ())
    assert GeneFinder(ids).respell(["tp53", "HLA-A"]) == ["TP53", "HLA.A"]


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_cohorts_nor_of_ids_matters(hgnc, seed):
    rng = np.random.default_rng(seed)
    genes = hgnc.dropna().iloc[seed * 300 : seed * 300 + 300]
    styles = [genes[column].str.split("|").str[0] for column in ("symbol", "previous", "aliases", "ensembl")]
    styles += [styles[0].str.lower(), styles[1].str.replace("-", "."), styles[3] + ".4"]
    pool = pd.unique(np.concatenate(styles))
    frames = {name: frame(*rng.choice(pool, 500, replace=False)) for name in "ABC"}
    forwards, changes = jo.match_genes(frames)
    backwards, _ = jo.match_genes({name: frames[name].iloc[:, ::-1] for name in "CBA"})
    for name in frames:
        pd.testing.assert_frame_equal(forwards[name], backwards[name], check_exact=True)
    # Whatever merges two rows is on record.
    for name, rows in changes.groupby("cohort"):
        merged = rows[rows["note"].str.startswith("merged")]
        assert len(merged) - merged["gene"].nunique() == 500 - forwards[name].shape[1] > 0


def test_a_table_of_another_species_in_the_columns_of_hgnc():
    mouse = pd.DataFrame(
        {
            "symbol": ["Septin9", "Trp53", "Gone"],
            "status": ["Approved", "Approved", "Entry Withdrawn"],
            "prev_symbol": ["Sept9|Msf", None, "Lost"],
            "entrez_id": [53860, 22059, np.nan],
            "ensembl_gene_id": [None, "ENSMUSG00000059552", None],
            "date_modified": ["2027-01-01", "2020-05-05", None],
        }
    )
    ids = {"A": ["Sept9", "ENSMUSG00000059552.3", "Lost"], "B": ["53860", "22059", "Gone"]}
    names, matching = new_names({name: pd.Index(genes) for name, genes in ids.items()}, {"B": "entrez"}, mouse)
    assert [genes.to_pylist() for genes in names.values()] == [["Septin9", "Trp53", last] for last in ("Lost", "Gone")]
    assert matching.table_date == "2027-01-01"
    assert matching.counts[["shared", "former", "ensembl", "entrez"]].to_numpy().tolist() == [
        [2, 1, 1, 0],
        [2, 0, 0, 2],
    ]


def test_a_gene_goes_to_the_closest_of_several_names():
    finder = GeneFinder(pd.Index(["ERBB2", "SEPTIN9"]))
    assert finder.find(["HER2", "NGL", "SEPT9", "SEPTIN9"]).tolist() == [-1, 0, -1, 1]
    assert GeneFinder(pd.Index(["Wg", "wg"])).find(["WG", "wg"]).tolist() == [-1, 1]
    assert [places.tolist() for places in finder.find_each([["SEPT9"], [], ["SEPTIN9"]])] == [[1], [], [1]]
    assert finder.find(["2064"]).tolist() == [-1]
    assert finder.find(["2064"], "entrez").tolist() == [0]
    assert GeneFinder(pd.Index(["2064"]), "entrez").find(["HER2"]).tolist() == [0]
    assert GeneFinder(pd.Index(["2064"])).find(["ERBB2"]).tolist() == [-1]
    assert GeneFinder(pd.Index(["SEPTIN9"]), "as-is").find(["SEPT9"]).tolist() == [-1]


def test_bad_input_is_explained():
    for arguments, message in [
        ({"frames": frame("A")}, "a dict or a list"),
        ({"frames": [frame("A", "A")]}, "repeats the genes"),
        ({"frames": [frame("A")], "gene_ids": "ensembl"}, "entrez, as-is"),
        ({"frames": [frame("A")], "gene_ids": {"B": "entrez"}}, "the tables are"),
        ({"frames": [frame("A")], "gene_table": frame("name")}, "column symbol"),
    ]:
        with pytest.raises(jo.InputError, match=message):
            jo.match_genes(**arguments)


def test_a_cohort_that_shares_no_gene_is_named():
    ids = {"A": pd.Index(["TP53", "ESR1"]), "B": pd.Index(["TP53"]), "C": pd.Index(["7157_at"])}
    [note] = new_names(ids, {}, None)[1].notes
    assert note.startswith("C: It shares no gene")
