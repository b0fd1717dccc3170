from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, StudyArgument

GENES_SHOWN = 10


def fit(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The signature, as JSON.")],
    method: Annotated[
        str, Option(help="zscore1, zscore2, combat, meta, centre, or rank, which can score one patient at a time.")
    ] = "zscore1",
    genes: Annotated[int, Option(help="Genes in the signature.")] = 100,
    stratify: Annotated[bool, Option("--stratify", help="Screen genes within each cohort.")] = False,
    endpoint: Endpoint = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Fit a signature on all cohorts, and save it for scoring."""
    from jointomics.io.atomic import check_file
    from jointomics.report.formatting import plain_table

    terminal.silence(quiet)
    check_file(out)
    cohorts = jo.read_study(study, endpoint=endpoint)
    check_file(out, cohorts.inputs)
    signature = jo.fit(cohorts, method=method, genes=genes, stratify=stratify, jobs=jobs)
    signature.training["endpoint"] = endpoint
    terminal.say_notes(signature.training["notes"])
    signature.save(out)
    terminal.show(plain_table(signature.table.head(GENES_SHOWN)))
    terminal.say(f"All {len(signature.genes)} genes are in {out}. To learn how well they predict, run validate.")
