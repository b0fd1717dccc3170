"""ranking.tsv and top_model.tsv: the gene models by their C-index, and how little the top place may mean."""

from collections.abc import Sequence

import numpy as np

from jointomics.analyses.validate.summary import SummaryRow
from jointomics.arrays import Table
from jointomics.engine.measures import C_INDEX
from jointomics.engine.multiplicity import flattery_of_top, p_of_being_top


def ranking_tables(summary: Sequence[SummaryRow]) -> dict[str, list[Table]]:
    """Of one design. ``best`` is not ranked, since it was chosen without the test patients and needs no discount."""
    rivals = [
        (row.model, row.mean, row.cells["n"])
        for row in summary
        if row.family == ((C_INDEX, None), "models")
        and row.mean is not None
        and not (row.model.is_clinical or row.model.is_best)
    ]
    # A model that missed a hard cohort would otherwise win by it.
    everyone = max((patients for _, _, patients in rivals), default=0)
    ranked = [(model, mean) for model, mean, patients in rivals if patients == everyone]
    if len(ranked) < 2:
        return {}
    ranked.sort(key=lambda entry: (-entry[1].value, entry[0].name))
    values = np.array([mean.value for _, mean in ranked])
    deviations = np.nan_to_num(np.array([mean.deviations for _, mean in ranked]))
    p, flattery = p_of_being_top(values, deviations), flattery_of_top(values, deviations)

    rows: list[Table] = []
    for place, (model, mean) in enumerate(ranked):
        cells = {"rank": place + 1, "c_index": mean.value, "behind_top": values[0] - mean.value}
        rows.append({**model.columns, **cells, "top_p": p[place], "like_top": bool(p[place] >= 0.05), "note": ""})
    for model, mean, patients in rivals:
        if patients < everyone:
            note = f"not ranked, since it scored only {patients:,} of {everyone:,} test patients"
            rows.append({**model.columns, "c_index": mean.value, "note": note})
    top = {
        **ranked[0][0].columns,
        "c_index": values[0],
        "flattered_by": flattery,
        "models": len(ranked),
        "like_top": int(np.count_nonzero(p[1:] >= 0.05)),
    }
    return {"ranking": rows, "top_model": [top]}
