from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jointomics.cli import terminal
from jointomics.cli.options import Quiet

PATIENTS_SHOWN = 10


def score(
    signature: Annotated[Path, Argument(metavar="SIGNATURE", help="A file written by fit.")],
    expression: Annotated[Path, Argument(metavar="EXPRESSION", help="The new patients, all from one platform.")],
    out: Annotated[Path, Option(metavar="FILE", help="The table of sample, score and group.")],
    reference: Annotated[
        Path | None,
        Option(
            metavar="COHORT_FILE", help="Learn the scaling from this cohort, so that single patients can be scored."
        ),
    ] = None,
    scale: Annotated[str | None, Option(help="log, linear or counts, as in a study file.")] = None,
    probes: Annotated[Path | None, Option(metavar="FILE", help="A probe-to-gene table.")] = None,
    gene: Annotated[str | None, Option(metavar="COLUMN", help="The column of gene names, as in a study file.")] = None,
    sheet: Annotated[str | None, Option(help="The name or number of a workbook's sheet.")] = None,
    r_object: Annotated[str | None, Option("--object", help="The object in an R data file.")] = None,
    quiet: Quiet = False,
) -> None:
    """Score new patients with a saved signature."""
    from jointomics.analyses.validate.scoring import score_with_notes
    from jointomics.io.atomic import check_file, replacing_file
    from jointomics.io.result_tables import write_table
    from jointomics.report.formatting import plain_table

    terminal.silence(quiet)
    check_file(out, filter(None, [signature, expression, reference, probes]))
    table, notes = score_with_notes(
        signature, expression, reference=reference, scale=scale, probes=probes, gene=gene, sheet=sheet, object=r_object
    )
    terminal.say_notes(notes)
    with replacing_file(out) as scratch:
        write_table(table, scratch)
    terminal.show(plain_table(table.head(PATIENTS_SHOWN)))
    terminal.say(f"All scores are in {out}: {(table.group == 'high').sum():,} of {len(table):,} are high risk.")
