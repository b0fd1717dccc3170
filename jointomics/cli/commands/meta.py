import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, StudyArgument
from jointomics.errors import count

ROWS_SHOWN = 10
COLUMNS_SHOWN = ["gene", "cohorts", "z", "fdr", "hr_fixed", "hr_random", "hr_random_fdr", "i2_reml"]


def meta(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The table, with one row a gene: .tsv, .csv or .parquet.")],
    weights: Annotated[str, Option(help="Of the cohorts in the inverse normal: equal or events.")] = "equal",
    adjust: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Fit this clinical column beside every gene. Repeatable.")
    ] = None,
    min_cohorts: Annotated[
        int, Option(metavar="N", help="Keep the genes with an estimate in this many cohorts. FDRs run over those.")
    ] = 1,
    gene_sets: Annotated[
        Path | None, Option(metavar="GMT", help="Score these gene sets in each patient, and give one row a set.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a report, as one HTML page.")] = None,
    endpoint: Endpoint = None,
    keep_duplicates: Annotated[
        bool, Option("--keep-duplicates", help="Count every sample of a patient who was measured several times.")
    ] = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Combine each gene's or gene set's hazard ratios across cohorts."""
    from jointomics.analyses.meta.text import small_p
    from jointomics.engine.plan import as_study
    from jointomics.io.atomic import check_page
    from jointomics.io.result_tables import check_table_file, save_table
    from jointomics.parallel.threads import thread_budget, workers
    from jointomics.report.formatting import plain_table

    terminal.silence(quiet)
    check_table_file(out, [study] if gene_sets is None else [study, gene_sets])
    if report is not None:
        check_page(report)
    with thread_budget(workers(jobs)):
        loaded = as_study(study, endpoint)
    check_table_file(out, loaded.inputs)
    with warnings.catch_warnings(action="ignore", category=jo.DataWarning):  # they are among the notes
        table = jo.meta(
            loaded,
            weights=weights,
            adjust=adjust,
            min_cohorts=min_cohorts,
            gene_sets=gene_sets,
            report=report,
            keep_duplicates=keep_duplicates,
            jobs=jobs,
        )
    terminal.say_notes(table.attrs["notes"])
    save_table(table, out, table.attrs["inputs"])
    top = table[COLUMNS_SHOWN].head(ROWS_SHOWN)
    terminal.show(plain_table(top.assign(fdr=top["fdr"].map(small_p), hr_random_fdr=top["hr_random_fdr"].map(small_p))))
    terminal.show("\n" + "\n".join(table.attrs["finding"]))
    terminal.say(f"{count(len(table), 'gene' if gene_sets is None else 'gene set')} in {out}.")
    if report is not None:
        terminal.say(f"The report is {report}.")
