import pytest

import jointomics as jo

MATRIX = "gene,s1,s2,s3\nA,1.5,2,3\nB,4,5.25,6\n"
CLINICAL = "sample,time,event\ns1,4,1\ns2,2.5,0\ns3,9,1\n"


@pytest.fixture
def read(tmp_path):
    """Read a study of one cohort from the text of its two files and its further keys."""

    def read(matrix=MATRIX, clinical=CLINICAL, keys="", top="", **options):
        for name, content in {"x.txt": matrix, "c.txt": clinical or ""}.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = 'clinical = "c.txt"' if clinical else ""
        (tmp_path / "study.toml").write_text(f'{top}\n[cohorts.C]\nexpression = "x.txt"\n{table}\n{keys}\n', "utf-8")
        study = jo.read_study(tmp_path, **options)
        return study["C"] if study.names == ["C"] else study

    return read
