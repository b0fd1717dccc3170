"""How ``validate`` grows from the example's size to ten times its patients, its genes, and both."""

from harness import Row, best_time, peak_megabytes

import jointomics as jo

SAMPLES, GENES = 132, 7106
SETTINGS = {"cohorts": 3, "batch_shift": 1, "censoring": 0.7}


def seconds(patients, genes, repeats):
    """A fresh study each time, so that nothing is memoised."""
    studies = [jo.simulate(samples=SAMPLES * patients, genes=GENES * genes, **SETTINGS) for _ in range(repeats)]
    return best_time(lambda: jo.validate(studies.pop()), repeats, warm_up=False)


def run():
    base = seconds(1, 1, 5)
    for what, patients, genes in (("patients", 10, 1), ("genes", 1, 10), ("patients and genes", 10, 10)):
        job, scale = f"`jo.validate` on 10x the example's {what}", patients * genes
        yield Row(job, f"{scale}x the time at the example's size", seconds(patients, genes, 1), base * scale, within=1)
    start = "import jointomics as jo; jo.validate(jo.simulate(genes=300))"
    large = f"{start}; jo.validate(jo.simulate(samples={SAMPLES * 10}, genes={GENES * 10}, **{SETTINGS}))"
    above_idle, matrices = peak_megabytes(large) - peak_megabytes(start), 3 * SAMPLES * GENES * 100 * 8 / 1e6
    yield Row("Its memory above the idle process", "the float64 matrices", above_idle, matrices, within=3, unit="MB")
