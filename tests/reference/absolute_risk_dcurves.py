"""Net benefit by dcurves 1.1.7, on the cases of absolute_risk.R without competing events. Run it in this folder."""

import pandas as pd
from dcurves import dca

THRESHOLDS = [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65]

tables = []
for case, rows in pd.read_csv("absolute_risk_input.tsv", sep="\t").query("case <= 2").groupby("case"):
    found = dca(rows, "status", ["risk"], thresholds=THRESHOLDS, time=8, time_to_outcome_col="time")
    tables.append(found.pivot(index="threshold", columns="model", values="net_benefit").assign(case=case))
pd.concat(tables)[["case", "risk", "all"]].to_csv("absolute_risk_net_benefit.tsv", sep="\t")
