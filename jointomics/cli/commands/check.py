from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, StudyArgument


def check(
    study: StudyArgument,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the tables to this folder.")] = None,
    endpoint: Endpoint = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Show what was read, dropped and suspected."""
    from jointomics.io.atomic import check_folder

    terminal.silence(quiet)
    if out is not None:
        check_folder(out)
    found = jo.check(study, endpoint=endpoint, jobs=jobs)
    terminal.show(repr(found))
    if out is not None:
        terminal.say(f"The tables are in {found.save(out)}.")
