"""Files of one sample each, alone and joined by a pattern."""

import gzip

import numpy as np
import pytest

import jointomics as jo
from jointomics.io.files import matching_files
from jointomics.io.formats.detect import read_raw_matrix

# For each tool: the lines above the genes, and the line of a gene.
TOOLS = {
    "htseq": ("", "{gene}\t{count}\n"),
    "htseq, saved by a spreadsheet": ("Counts,,\n\n", "{gene},{count},\n"),
    "htseq with symbols": ("", "{gene}\tsymbol\t{count}\n"),
    "star": ("N_unmapped\t9\t9\t9\n", "{gene}\t{count}\t1\t2\n"),
    "gdc": (
        "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
        "N_unmapped\t\t9\t9\t9\t\n",
        "{gene}\tsymbol\t{count}\t1\t2\t0.5\n",
    ),
    "salmon": ("Name\tLength\tEffectiveLength\tTPM\tNumReads\n", "{gene}\t900\t700.5\t0.5\t{count}.000\n"),
    "kallisto": ("target_id\tlength\teff_length\test_counts\ttpm\n", "{gene}\t900\t700.5\t{count}\t0.5\n"),
    "rsem": (
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{gene}\tT1,T2\t900.00\t700.50\t{count}.00\t0.50\t0.25\n",
    ),
    "featureCounts": (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\taligned.bam\n",
        "{gene}\tchr1;chr1\t11;50\t20;90\t+;+\t900\t{count}\n",
    ),
}


def write(path, tool, counts):
    head, line = TOOLS[tool]
    text = head + "".join(line.format(gene=gene, count=count) for gene, count in counts.items())
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


@pytest.mark.parametrize("tool", TOOLS)
def test_files_are_joined_by_gene_and_named_by_file(tmp_path, tool):
    write(tmp_path / "P1.counts.tsv", tool, {"G1": 5, "G2": 0, "G3": 70})
    write(tmp_path / "P2.tsv.gz", tool, {"G3": 3, "G1": 1, "G2": 2})
    matrix = read_raw_matrix(tmp_path / "P*")
    assert (matrix.rows[-3:], matrix.columns, matrix.oriented) == (["G1", "G2", "G3"], ["P1", "P2"], True)
    np.testing.assert_equal(matrix.values[-3:], [[5, 1], [0, 2], [70, 3]])
    np.testing.assert_equal(read_raw_matrix(tmp_path / "P1.counts.tsv").values[-3:], [[5], [0], [70]])


def test_folders_name_the_samples_where_the_files_cannot(tmp_path):
    root = tmp_path / "run [2]"
    root.mkdir()
    for sample in ("b", "a.1"):
        write(root / sample / "quant.sf", "salmon", {"G1": 5, "G2": 7})
    assert matching_files(root / "*/quant.sf") == [root / "a.1/quant.sf", root / "b/quant.sf"]
    for pattern in ("*/quant.sf", "*/*.sf", "**/quant.sf"):
        assert read_raw_matrix(root / pattern).columns == ["a.1", "b"]
    assert read_raw_matrix(root / "*/quant.sf", assay="tpm").values.tolist() == [[0.5, 0.5]] * 2


def test_files_that_do_not_belong_together_are_named(tmp_path):
    write(tmp_path / "a.tsv", "htseq", {"G1": 5, "G2": 0, "G3": 70})
    with pytest.raises(jo.InputError, match="no file matches"):
        read_raw_matrix(tmp_path / "*.csv")
    write(tmp_path / "b.tsv", "htseq", {"G1": 5, "G2": 0})
    with pytest.raises(jo.InputError, match=r"b\.tsv: its genes .*'G3'"):
        read_raw_matrix(tmp_path / "*.tsv")
    write(tmp_path / "b.tsv", "salmon", {"G1": 5, "G2": 0, "G3": 1})
    with pytest.raises(jo.InputError, match=r"b\.tsv: .*same tool"):
        read_raw_matrix(tmp_path / "*.tsv")
    (tmp_path / "b.tsv").write_text("gene\traw\tscaled\nG1\t1\t2\nG2\t1\t2\nG3\t1\t2\n")
    with pytest.raises(jo.InputError, match="set assay to one of 'raw', 'scaled'"):
        read_raw_matrix(tmp_path / "*.tsv")


def test_a_numbered_sample_is_a_header(tmp_path):
    (tmp_path / "x").write_text("gene\t101\nG1\t5\nG2\t7\n")
    assert read_raw_matrix(tmp_path / "x").columns == ["101"]
