"""What the analysis commands share: their options, saving, and what they print."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Figures, Jobs, Quiet, RandomSeed, Scheduler, SharedGenes
from jointomics.described import as_list


def _shared_options(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")] = Path("results"),
    design: Annotated[
        list[str] | None,
        Option(help="leave-one-out, leave-two-out, pairwise or cv; for classify also leave-patient-out. Repeatable."),
    ] = None,
    test: Annotated[list[str] | None, Option(metavar="COHORT", help="Hold out only this cohort. Repeatable.")] = None,
    train: Annotated[
        list[str] | None,
        Option(metavar="COHORT", help="Fit once on this cohort, and test each other on its own. Repeatable."),
    ] = None,
    folds: Annotated[int | None, Option(help="Folds of the design cv.")] = None,
    repeats: Annotated[int | None, Option(help="Repeats of the design cv.")] = None,
    pooled: Annotated[
        bool, Option("--pooled", help="Compare patients across test cohorts, so cohort differences count as prognosis.")
    ] = False,
    shared_genes: SharedGenes = "most",
    endpoint: Endpoint = None,
    keep_duplicates: Annotated[
        bool, Option("--keep-duplicates", help="Train on a patient even when another sample of theirs is tested.")
    ] = False,
    seed: RandomSeed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_report: Annotated[bool, Option("--no-report", help="Write the tables without report.html.")] = False,
    figures: Figures = None,
    quiet: Quiet = False,
) -> None:
    """Only the signature is used."""


def analysis_command(analyse: Callable[..., Any]) -> Callable[..., None]:
    """Make a command of ``analyse(study, its own options, **options)``, which returns a ``Result``."""

    def command(*, out: Path, no_report: bool, figures: list[str] | None, quiet: bool, **arguments: Any) -> None:
        from jointomics.accounts import ACCOUNTS
        from jointomics.cli.compile_ahead import compiling_ahead
        from jointomics.engine.result import REPORT, check_destination

        terminal.silence(quiet)
        account = ACCOUNTS[analyse.__name__.replace("_", "-")]
        folder = check_destination(out, account, _files_among(arguments), report=not no_report, figures=figures)
        with compiling_ahead(arguments["jobs"]):
            result = analyse(**arguments, progress=not quiet)
        terminal.say_notes(result.notes)
        result.save(out, report=not no_report, figures=figures or (), jobs=arguments["jobs"])
        terminal.show(repr(result))
        invitation = "" if no_report else f" Open {out / folder.file_name(REPORT)}."
        terminal.say(f"Results are in {out}.{invitation}")

    particular = [p for p in inspect.signature(analyse).parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters = [*particular, *inspect.signature(_shared_options).parameters.values()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    command.__name__, command.__doc__ = analyse.__name__, analyse.__doc__
    return command


def _files_among(arguments: Mapping[str, Any]) -> list[Path]:
    return [value for given in arguments.values() for value in as_list(given) if isinstance(value, Path)]
