from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Figures, Jobs, Quiet, StudyArgument


def check(
    study: StudyArgument,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also judge each correction, and write the tables and a report here.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(help="Judge only this correction. Repeatable. {corrections without a test side}.")
    ] = None,
    protect: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Judge the corrections with this column protected. Repeatable.")
    ] = None,
    endpoint: Endpoint = None,
    jobs: Jobs = None,
    no_report: Annotated[bool, Option("--no-report", help="Write the tables without report.html.")] = False,
    figures: Figures = None,
    quiet: Quiet = False,
) -> None:
    """Show what was read, dropped and suspected, and what each correction would do."""
    from jointomics.analyses.check import ACCOUNT
    from jointomics.engine.result import REPORT, check_destination

    terminal.silence(quiet)
    folder = None
    if out is not None:
        folder = check_destination(out, ACCOUNT, [study], report=not no_report, figures=figures)
    elif figures:
        raise jo.InputError("--figures needs a folder to write to. Add --out.")
    found = jo.check(study, evidence=out is not None, methods=method, protect=protect, endpoint=endpoint, jobs=jobs)
    terminal.show(repr(found))
    if folder is not None:
        found.save(folder.path, report=not no_report, figures=figures or ())
        invitation = "" if no_report else f" Open {folder.path / folder.file_name(REPORT)}."
        terminal.say(f"The tables are in {out}.{invitation}")
