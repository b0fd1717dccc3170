"""Runs the manual: on each page, the blocks fenced as python or sh, in order, in an empty folder."""

import doctest
import inspect
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from helpers import ROOT

import jointomics as jo
from jointomics.cli.app import main

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
MANUAL = Path(os.environ.get("JOINTOMICS_MANUAL", ROOT))  # CI also runs the manual of the last release
PAGES = [MANUAL / "README.md", *sorted((MANUAL / "docs").glob("*.md"))]


def blocks(page, *languages):
    return [(language, code) for language, code in BLOCK.findall(page.read_text("utf-8")) if language in languages]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python", "sh")], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in blocks(page, "python", "sh"):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in filter(str.strip, code.replace("\\\n", " ").splitlines()):
            monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
            assert sys.argv[0] == "jointomics"
            with pytest.raises(SystemExit) as stop:
                main()
            assert stop.value.code == 0, line
    plt.close("all")


def test_the_study_files_in_the_manual_are_valid_toml():
    found = [tomllib.loads(code) for page in PAGES for _, code in blocks(page, "toml")]
    assert found
    assert all(found)


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"^::: jointomics\.(?:\w+\.)*(\w+)$", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE))
    assert set(jo.__all__) - listed == set()


def test_the_citation_and_the_changelog_have_this_version():
    assert f"version: {jo.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"## {jo.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


PUBLIC = {name: getattr(module, name) for module in (jo, jo.plots) for name in module.__all__}
PUBLIC_CALLABLES = {name: member for name, member in PUBLIC.items() if callable(member)}


@pytest.mark.parametrize("name", [name for name, member in PUBLIC_CALLABLES.items() if ">>>" in (member.__doc__ or "")])
def test_the_examples_in_docstrings_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    plt.close("all")
    assert outcome.attempted
    assert not outcome.failed


def test_public_functions_spell_out_and_explain_their_parameters():
    unexplained = []
    for name, member in PUBLIC_CALLABLES.items():
        if inspect.isfunction(member):
            explained = member.__doc__.partition("Parameters\n")[2]
            for parameter in inspect.signature(member).parameters:
                if not re.search(rf"\b{parameter}\b", explained):
                    unexplained.append(f"{name}({parameter})")
    assert unexplained == []
