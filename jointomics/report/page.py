"""The report: one HTML file that needs no network and runs no script."""

import base64
from collections.abc import Mapping
from functools import cache

import jinja2

import jointomics
from jointomics.engine.result import Result
from jointomics.report.accounts import Panel, Section, Words
from jointomics.report.formatting import readable


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jointomics.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"readable": readable, "address": _address}
    return environment.get_template(name)


def render(result: Result, words: Words, sections: list[Section], svgs: Mapping[Panel, bytes]) -> str:
    return _template("page.html").render(
        title=words.TITLE,
        finding=words.finding(result),
        overview=words.overview(result),
        sections=[_cohorts(result), *sections, Section("Methods", [words.methods(result)])],
        svgs=svgs,
        version=jointomics.__version__,
    )


def render_overview(result: Result, words: Words) -> str:
    """The top of the report, for a notebook."""
    return _template("overview.html").render(finding=words.finding(result), overview=words.overview(result))


def _cohorts(result: Result) -> Section:
    table = result.study.table().rename(columns={"n": "patients"})
    if any(cohort.note for cohort in result.study):
        table["note"] = [cohort.note for cohort in result.study]
    tables = [table]
    matched = result.study.gene_matching.counts
    if len(matched):
        tables.append(matched.loc[:, (matched != 0).any()])
    return Section("Cohorts and what was dropped", result.notes or ["Nothing was dropped or changed."], tables=tables)


def _address(svg: bytes) -> str:
    """An SVG inside an ``img`` can neither run a script nor fetch anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
