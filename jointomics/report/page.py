"""The report: one HTML file that needs no network and runs no script."""

import base64
import io
import warnings
from functools import cache

import jinja2

import jointomics
from jointomics.report.accounts import Panel, Section, account_of, sections_of
from jointomics.report.formatting import readable
from jointomics.validation.findings import Findings


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jointomics.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"readable": readable, "image": _image}
    return environment.get_template(name)


def render(findings: Findings) -> str:
    account = account_of(findings)
    return _template("page.html").render(
        title=account.TITLE,
        finding=account.finding(findings),
        overview=account.overview(findings),
        sections=[_cohorts(findings), *sections_of(findings), Section("Methods", [account.methods(findings)])],
        version=jointomics.__version__,
    )


def render_overview(findings: Findings) -> str:
    """The top of the report, for a notebook."""
    account = account_of(findings)
    return _template("overview.html").render(finding=account.finding(findings), overview=account.overview(findings))


def _cohorts(findings: Findings) -> Section:
    table = findings.study.table().rename(columns={"n": "patients"})
    if any(cohort.note for cohort in findings.study):
        table["note"] = [cohort.note for cohort in findings.study]
    return Section(
        "Cohorts and what was dropped", findings.notes or ["Nothing was dropped or changed."], tables=[table]
    )


def _image(panel: Panel) -> str:
    """An SVG inside an ``img`` can neither run a script nor fetch anything."""
    import matplotlib.style
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from jointomics.report.style import PAGE_STYLE

    with matplotlib.style.context(["default", PAGE_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((panel.width, panel.height), layout="constrained")
        panel.draw(ax=figure.add_subplot())
        # Lay out once. Left to savefig, the figure would be laid out twice and drawn twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
