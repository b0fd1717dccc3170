import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, StudyArgument
from jointomics.errors import count

GENES_SHOWN = 10
COLUMNS_SHOWN = ["gene", "cohorts", "z", "p", "fdr", "hr_reml", "hr_reml_low", "hr_reml_high", "i2_reml"]


def meta(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The table, with one row a gene: tab-separated, or .csv.")],
    weights: Annotated[str, Option(help="Of the cohorts in the inverse normal: equal or events.")] = "equal",
    adjust: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Fit this clinical column beside every gene. Repeatable.")
    ] = None,
    endpoint: Endpoint = None,
    keep_duplicates: Annotated[
        bool, Option("--keep-duplicates", help="Count every sample of a patient who was measured several times.")
    ] = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Combine each gene's hazard ratios across cohorts."""
    from jointomics.io.atomic import check_file, replacing_file
    from jointomics.io.result_tables import write_table
    from jointomics.report.formatting import p_value, plain_table

    terminal.silence(quiet)
    check_file(out, [study])
    if out.suffix.lower() in (".parquet", ".h5ad", ".xlsx"):
        raise jo.InputError(f"The table is text, so it cannot be written as {str(out)!r}. End it with .tsv or .csv.")
    with warnings.catch_warnings(action="ignore", category=jo.DataWarning):  # they are among the notes
        table = jo.meta(
            study, weights=weights, adjust=adjust, endpoint=endpoint, keep_duplicates=keep_duplicates, jobs=jobs
        )
    terminal.say_notes(table.attrs["notes"])
    with replacing_file(check_file(out, table.attrs["inputs"])) as scratch:
        write_table(table, scratch)
    top = table[COLUMNS_SHOWN].head(GENES_SHOWN)
    terminal.show(plain_table(top.assign(fdr=top["fdr"].map(p_value))))
    terminal.say(f"{count(len(table), 'gene')} in {out}; {(table['fdr'] < 0.05).sum():,} with an FDR below 0.05.")
