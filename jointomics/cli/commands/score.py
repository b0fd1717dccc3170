from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jointomics.cli import terminal
from jointomics.cli.options import Quiet
from jointomics.errors import InputError

PATIENTS_SHOWN = 10
AS_KEY = "Study keys, for reading the files"


def _key(*names: str, metavar: str | None = None, help: str) -> object:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=AS_KEY)


def score(
    signature: Annotated[Path, Argument(metavar="SIGNATURE", help="A file written by fit.")],
    expression: Annotated[Path, Argument(metavar="EXPRESSION", help="The new patients, all from one platform.")],
    out: Annotated[Path, Option(metavar="FILE", help="The table of scores.")],
    like: Annotated[
        str | None, Option(metavar="COHORT", help="Basis: the samples were measured as this training cohort was.")
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="FILE", help="Basis: this is an ordinary cohort on the samples' platform.")
    ] = None,
    typical: Annotated[bool, Option("--typical", help="Basis: the samples are an ordinary mix of patients.")] = False,
    clinical: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The patients' table, for a model with covariates. Repeatable.")
    ] = None,
    horizon: Annotated[list[float] | None, Option(help="Give the absolute risk by this time. Repeatable.")] = None,
    scale: Annotated[str | None, _key(help="log, linear, counts or log-counts.")] = None,
    probes: Annotated[Path | None, _key(metavar="FILE", help="A probe-to-gene table.")] = None,
    gene: Annotated[str | None, _key(metavar="COLUMN", help="The column of gene names.")] = None,
    gene_ids: Annotated[str | None, _key(help="entrez, or as-is to turn matching off.")] = None,
    sheet: Annotated[str | None, _key(help="The name or number of a workbook's sheet.")] = None,
    r_object: Annotated[str | None, _key("--object", help="The object in an R data file.")] = None,
    assay: Annotated[str | None, _key(help="The assay of a SummarizedExperiment, or the layer of an AnnData.")] = None,
    sample: Annotated[str | None, _key(metavar="COLUMN", help="The clinical column of sample ids.")] = None,
    patient: Annotated[str | None, _key(metavar="COLUMN", help="The clinical column of patient ids.")] = None,
    samples_in: Annotated[str | None, _key(help="rows or columns.")] = None,
    all_samples: Annotated[bool, _key("--all-samples", help="Keep normal tissue and repeated samples.")] = False,
    missing_values: Annotated[list[str] | None, _key(metavar="CODE", help="A code for no value. Repeatable.")] = None,
    where: Annotated[
        list[str] | None, _key(metavar="COLUMN=VALUE", help="Keep only these samples. Repeatable.")
    ] = None,
    leave_out: Annotated[list[str] | None, _key(metavar="SAMPLE", help="Leave this sample out. Repeatable.")] = None,
    recode: Annotated[list[str] | None, _key(metavar="COLUMN=OLD=NEW", help="Rename a category. Repeatable.")] = None,
    divide_by: Annotated[list[str] | None, _key(metavar="COLUMN=NUMBER", help="Change a unit. Repeatable.")] = None,
    not_genes: Annotated[list[str] | None, _key(metavar="ID", help="A row that is no gene. Repeatable.")] = None,
    confirm: Annotated[list[str] | None, _key(metavar="CHECK", help="Accept what a check doubts. Repeatable.")] = None,
    quiet: Quiet = False,
) -> None:
    """Score new patients with a saved signature. Groups and risks need one of the three bases."""
    from jointomics.analyses.validate.scoring import BASES, score_with_notes
    from jointomics.io.result_tables import check_table_file, save_table
    from jointomics.report.formatting import plain_table

    terminal.silence(quiet)
    inputs = [path for path in (signature, expression, reference, probes, *(clinical or [])) if path is not None]
    check_table_file(out, inputs)
    kept: dict[str, list[str]] = {}
    for column, value in _split("--where", where, 2):
        kept.setdefault(column, []).append(value)
    renamed: dict[str, dict[str, str]] = {}
    for column, old, new in _split("--recode", recode, 3):
        renamed.setdefault(column, {})[old] = new
    scores = score_with_notes(
        signature,
        expression,
        like=like,
        reference=reference,
        typical=typical,
        clinical=clinical or None,
        horizon=horizon,
        scale=scale,
        probes=probes,
        gene=gene,
        gene_ids=gene_ids,
        sheet=sheet,
        object=r_object,
        assay=assay,
        sample=sample,
        patient=patient,
        samples_in=samples_in,
        all_samples=all_samples,
        missing_values=missing_values or None,
        where=kept or None,
        leave_out=leave_out or None,
        recode=renamed or None,
        divide_by={column: _number(text) for column, text in _split("--divide-by", divide_by, 2)} or None,
        not_genes=not_genes or None,
        confirm=confirm or None,
    )
    table = scores.table
    terminal.say_notes(scores.notes)
    save_table(table, out, [*inputs, *scores.inputs])
    terminal.show(plain_table(table.head(PATIENTS_SHOWN)))
    if "group" in table:
        terminal.say(f"All scores are in {out}: {(table['group'] == 'high').sum():,} of {len(table):,} are high risk.")
    else:
        terminal.say(f"All scores are in {out}. Groups and risks need a basis: {BASES}.")


def _split(option: str, given: list[str] | None, pieces: int) -> list[list[str]]:
    split = [text.split("=", pieces - 1) for text in given or []]
    for parts in split:
        if len(parts) < pieces:
            raise InputError(f"{option} takes {pieces} parts joined by =, not {'='.join(parts)!r}.")
    return split


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"--divide-by needs a number after the =, not {text!r}.") from error
