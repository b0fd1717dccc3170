import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, StudyArgument
from jointomics.errors import count


def merge(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The matrix: .tsv, .csv, either with .gz, .parquet or .h5ad.")],
    method: Annotated[str, Option(help="{corrections without a test side}.")] = "combat",
    reference: Annotated[
        str | None, Option(metavar="COHORT", help="Leave this cohort as it is, and map the others onto it.")
    ] = None,
    protect: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Keep the effect of this clinical column. Repeatable.")
    ] = None,
    mean_only: Annotated[bool, Option("--mean-only", help="ComBat: correct locations but not scales.")] = False,
    non_parametric: Annotated[bool, Option("--non-parametric", help="ComBat: use non-parametric priors.")] = False,
    shared_genes: Annotated[
        str,
        Option(
            metavar="RULE",
            help="all: keep a gene if every cohort has it. most: if cohorts with half of the samples have it; "
            "the cells of the others stay empty.",
        ),
    ] = "all",
    impute: Annotated[
        bool, Option("--impute", help="ComBat and limma: impute missing values first, instead of leaving them empty.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page on what the correction did to batch and biology.")
    ] = None,
    endpoint: Endpoint = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Correct batch effects, and write one matrix with its clinical columns. No outcome is needed."""
    from jointomics.io.matrix_writer import clinical_file

    terminal.silence(quiet)
    with warnings.catch_warnings(action="ignore", category=jo.DataWarning):  # they are among the notes
        merged = jo.merge(
            study,
            method=method,
            reference=reference,
            protect=protect,
            mean_only=mean_only,
            parametric=not non_parametric,
            shared_genes=shared_genes,
            impute=impute,
            out=out,
            report=report,
            endpoint=endpoint,
            jobs=jobs,
            progress=not quiet,
        )
    terminal.say_notes(merged.attrs["notes"])
    if not merged.index.get_level_values("sample").is_unique:
        terminal.say_notes(["Sample ids repeat across cohorts, so each is written as COHORT:SAMPLE."])
    terminal.say(
        f"{count(merged.shape[1], 'gene')} of {count(len(merged), 'sample')} are in {out}, and their cohorts and "
        f"clinical columns in {clinical_file(out) or 'its obs'}."
    )
    if report is not None:
        terminal.say(f"Open {report}.")
