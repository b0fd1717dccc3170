"""What every analysis that holds patients out says of its design."""

from jointomics.engine.result import Result
from jointomics.engine.splits import CV, EXTERNAL, LEAVE_PATIENT_OUT
from jointomics.report.formatting import listing

DESIGNS = {
    "leave-one-out": "holding out one cohort at a time",
    "leave-two-out": "holding out two cohorts at a time",
    "hold-out": "holding out the test cohorts",
    "pairwise": "training on one cohort and testing on another",
    LEAVE_PATIENT_OUT: "holding out one patient at a time",
}


def designs_in_words(result: Result) -> str:
    """To follow "validated by" in a methods paragraph."""
    return listing(_design(result, design) for design in result.settings["design"])


def _design(result: Result, design: str) -> str:
    settings = result.settings
    if design == CV:
        return f"{settings['repeats']} x {settings['folds']}-fold cross-validation stratified by cohort and outcome"
    if design != EXTERNAL:
        return DESIGNS[design]
    if settings["train"]:
        return f"training on {listing(settings['train'])} and testing on each other cohort alone"
    return "applying their given weights to the test patients"


def fairness_caveats(result: Result) -> list[str]:
    """For the finding: whatever may make held-out results look better than they are."""
    settings, caveats = result.settings, []
    if settings["pooled"] and len(result.study) > 1:
        caveats.append("Test cohorts were pooled, so differences between them count as prognosis.")
    for correction in result.corrections:
        if correction.uses_test_expression:
            caveats.append(
                f"With {correction.name}, the test patients' expression shaped the model, which may look better than "
                "it is."
            )
    if settings["duplicates_unsearched"]:
        caveats.append(settings["duplicates_unsearched"])
    return caveats
