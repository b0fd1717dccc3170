"""Print the held-out C of the learners that chance affects, beside R's: the table of docs/learners.md."""

import numpy as np
from bench_learners import Task

import jointomics as jo
from jointomics.learners.catalogue import LEARNERS
from jointomics.parallel.seeds import Seed

STUDIES, GENES = 10, 50
PACKAGES = {
    "ridge": "glmnet",
    "lasso": "glmnet",
    "elastic-net": "glmnet",
    "forest": "randomForestSRC",
    "gradient-boosting": "gbm",
}


def our_risk(name: str, task: Task) -> np.ndarray:
    if name == "forest":  # untuned, like its peer
        forest = jo.SurvivalForest(n_estimators=1000, min_samples_leaf=8)
        return forest.fit(task.x, task.outcome.structured()).predict(task.test)
    return LEARNERS[name].fit(task.training, Seed(0)).risk(task.test)


if __name__ == "__main__":
    tasks = [Task(GENES, seed) for seed in range(STUDIES)]
    print("| Learner | Ours | Peer's | Difference (standard error) |\n| --- | --- | --- | --- |")
    for name, package in PACKAGES.items():
        ours = np.array([task.held_out_c(our_risk(name, task)) for task in tasks])
        theirs = np.array([task.held_out_c(task.in_r(name, package)[1]) for task in tasks])
        difference = f"{np.mean(ours - theirs):+.4f} ({np.std(ours - theirs, ddof=1) / STUDIES**0.5:.4f})"
        print(f"| `{name}` | {ours.mean():.3f} | {theirs.mean():.3f} | {difference} |", flush=True)
