import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Jobs, Quiet, StudyArgument
from jointomics.errors import count


def merge(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The matrix: .tsv, .csv, either with .gz, .parquet or .h5ad.")],
    method: Annotated[str, Option(help="{corrections without a test side}.")] = "combat",
    reference: Annotated[
        str | None, Option(metavar="COHORT", help="ComBat: leave this cohort as it is, and map the others onto it.")
    ] = None,
    protect: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="ComBat: keep the effect of this clinical column. Repeatable.")
    ] = None,
    mean_only: Annotated[bool, Option("--mean-only", help="ComBat: correct locations but not scales.")] = False,
    non_parametric: Annotated[bool, Option("--non-parametric", help="ComBat: use non-parametric priors.")] = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Correct batch effects, and write one matrix. No outcome is needed."""
    from jointomics.io.atomic import check_file
    from jointomics.io.matrix_writer import write_matrix, writer_for

    terminal.silence(quiet)
    writer_for(check_file(out, [study]))
    with warnings.catch_warnings(action="ignore", category=jo.DataWarning):  # they are among the notes
        merged = jo.merge(
            study,
            method=method,
            reference=reference,
            protect=protect,
            mean_only=mean_only,
            parametric=not non_parametric,
            jobs=jobs,
        )
    terminal.say_notes(merged.attrs["notes"])
    write_matrix(merged, check_file(out, merged.attrs["inputs"]))
    if not merged.index.get_level_values("sample").is_unique:
        terminal.say_notes(["Sample ids repeat across cohorts, so each is written as COHORT:SAMPLE."])
    terminal.say(f"{count(merged.shape[1], 'gene')} of {count(len(merged), 'sample')} are in {out}.")
