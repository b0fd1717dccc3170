"""What ``check`` says."""

import pandas as pd

import jointomics
from jointomics.engine.result import Result
from jointomics.errors import count
from jointomics.report import batch_words

TITLE = "The study, as read"
ROWS_SHOWN = 30


def finding(result: Result) -> list[str]:
    cohorts, splits = result.cohorts, result.split_genes
    opening = f"The study has {count(int(cohorts['n'].sum()), 'sample')} in {count(len(cohorts), 'cohort')}"
    if splits.empty:
        sentences = [f"{opening}, with {count(int(cohorts['genes'].iloc[0]), 'gene')}."]
    else:
        sentences = [f"{opening}, and {count(int(splits['all'].iloc[0]), 'gene')} in all of them.{_on_splits(splits)}"]
    if len(result.duplicates):
        sentences.append(f"{count(len(result.duplicates), 'pair')} of samples may be one patient.")
    if "confounding" in result.tables:
        sentences += batch_words.finding(result.tables, result.settings["protect"])
        if "evidence" not in result.tables:
            sentences.append("For what each correction does to the biology, add --out, or evidence=True in Python.")
    return sentences


def _on_splits(splits: pd.DataFrame) -> str:
    fewest, most = splits["most"].min(), splits["most"].max()
    if most == splits["all"].iloc[0]:
        return ""
    span = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return f" A split that holds out one cohort has {span}, since its training cohorts may lack some."


def overview(result: Result) -> dict[str, pd.DataFrame]:
    unit = f" (follow-up in {result.study.time_unit})" if result.study.time_unit else ""
    tables = {f"Cohorts{unit}": _without_empty_notes(result.cohorts)}
    if len(result.cohorts) > 1:
        tables |= _first_rows("Genes that two cohorts share", result.gene_overlap)
        if (result.split_genes["most"] != result.split_genes["all"]).any():
            tables |= _first_rows("Genes of each leave-one-out split, by --shared-genes", result.split_genes)
        if "evidence" in result.tables:
            tables |= batch_words.overview(result.tables, result.settings["protect"])
        else:
            title = f"Share of variance due to cohort, over {count(result.settings['genes'], 'gene')}"
            tables[title] = _without_empty_notes(result.cohort_variance)
    if len(result.duplicates):
        tables |= _first_rows("Duplicate patients", result.duplicates)
    return tables


def _without_empty_notes(table: pd.DataFrame) -> pd.DataFrame:
    return table if table["note"].fillna("").any() else table.drop(columns="note")


def _first_rows(title: str, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if len(table) > ROWS_SHOWN:
        title += f" (the first {ROWS_SHOWN} of {len(table):,} rows)"
    return {title: table.head(ROWS_SHOWN)}


def methods(result: Result) -> str:
    sentences = [f"The cohorts were read and checked with jointomics {jointomics.__version__}."]
    if "evidence" in result.tables:
        sentences.append(
            f"Each correction was run on all cohorts together, on {count(result.settings['genes'], 'gene')}."
        )
        sentences.append(batch_words.METHODS)
    return " ".join(sentences)
