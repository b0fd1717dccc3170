"""Bioconductor's containers, which hold matrices beside tables of their genes and samples."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable
from jointomics.io.formats import r_values
from jointomics.io.formats.r_values import attributes, members
from jointomics.io.raw_matrix import RawMatrix, no_table
from jointomics.preprocess.labels import find_label


@dataclass(frozen=True)
class Container:
    """The parts as rdata parsed them. The first assay is the one that R takes by default."""

    assays: dict[str, Any]
    genes: Any
    samples: Any
    gene_ids: list[str] = field(default_factory=list)
    """Where the container keeps the ids itself, and not in its matrices."""
    sample_ids: list[str] = field(default_factory=list)
    by_symbol: bool = False

    def matrix(self, assay: str | None) -> RawMatrix:
        names = list(self.assays)
        if not names:
            raise InputError("the object holds no matrix. Save one that has its expression values.")
        chosen = names[0] if assay is None else find_label(assay, names)
        if chosen is None:
            raise InputError(f"the object has no assay {assay!r}. Set the key assay to one of {some(names, 20)}.")
        if not r_values.is_matrix(self.assays[chosen]):
            raise InputError(f"the assay {chosen!r} is not a matrix of numbers in memory. Save it after as.matrix().")
        values, row_names, column_names = r_values.matrix(self.assays[chosen])
        genes, samples = self.gene_ids or row_names, self.sample_ids or column_names
        if (len(genes), len(samples)) != values.shape:
            raise InputError("the object has no row names or no column names. Set them to the gene and sample ids.")
        notes = []
        if assay is None and len(names) > 1:
            notes.append(f"Read the assay {chosen!r}; the key assay chooses another of {some(names[1:], 10)}.")
        row_table, column_table = _aligned(self.genes, genes, "genes"), _aligned(self.samples, samples, "samples")
        return RawMatrix(
            values, genes, samples, row_table, column_table, oriented=True, by_symbol=self.by_symbol, notes=notes
        )


def is_container(item: Any) -> bool:
    slots = attributes(item).keys()
    if {"assayData", "phenoData"} <= slots or {"assays", "colData"} <= slots:
        return True
    return r_values.classes(item) in (["DGEList"], ["EList"])


def container(item: Any) -> Container:
    slots = attributes(item)
    if "assayData" in slots:
        return _expression_set(slots)
    if "assays" in slots:
        return _summarized_experiment(slots)
    parts = members(item)
    if "counts" in parts:
        return Container({"counts": parts["counts"]}, parts.get("genes"), parts.get("samples"))
    return Container({"E": parts["E"]} if "E" in parts else {}, parts.get("genes"), parts.get("targets"))


def _expression_set(slots: dict[str, Any]) -> Container:
    stored = members(slots["assayData"])
    assays = {name: stored[name] for name in sorted(stored, key=lambda name: (name not in ("exprs", "counts"), name))}
    genes = attributes(slots["featureData"]).get("data") if "featureData" in slots else None
    return Container(assays, genes, attributes(slots["phenoData"]).get("data"), by_symbol=True)


def _summarized_experiment(slots: dict[str, Any]) -> Container:
    """Also its subclasses, such as DESeqDataSet."""
    holder = attributes(slots["assays"])
    if ".xData" in holder:  # until 2019 a reference class, whose field is stored under this name
        fields = members(holder[".xData"])
        holder = {"data": fields.get(".->data", fields.get("data"))}
    assays = members(attributes(holder.get("data", slots["assays"]))["listData"])
    genes, gene_ids = slots.get("elementMetadata"), slots.get("NAMES")
    if "rowRanges" in slots:
        ranges = attributes(slots["rowRanges"])
        # One range for each gene, or a list of its exons.
        named = ranges["ranges"] if "ranges" in ranges else ranges["partitioning"]
        genes, gene_ids = ranges.get("elementMetadata"), attributes(named).get("NAMES")
    sample_ids = attributes(slots["colData"]).get("rownames")
    return Container(assays, genes, slots["colData"], r_values.texts(gene_ids), r_values.texts(sample_ids))


def _aligned(item: Any, ids: list[str], what: str) -> TextTable:
    """A table of the container, with its rows in the order of ``ids``."""
    if item is None or not r_values.is_frame(item):
        return no_table(len(ids))
    row_names, columns = r_values.frame(item)
    if not columns.names:
        return no_table(len(ids))
    table = columns.text_table(range(len(columns.names)))
    if row_names is not None and row_names != ids and sorted(row_names) == sorted(set(ids)):
        return table.take(pd.Index(row_names).get_indexer(ids))
    # Row names cannot repeat, so R numbers or rewrites those of a table whose ids do.
    in_order = row_names is None or row_names == ids or len(set(ids)) < len(ids)
    if not in_order or len(columns) != len(ids):
        raise InputError(
            f"the row names of its table of {what} ({some(row_names or [], 3)}) are not those of the matrix "
            f"({some(ids, 3)}). Make them agree in R."
        )
    return table
