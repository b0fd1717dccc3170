from pathlib import Path
from typing import Annotated, Any

from typer import Option

import jointomics as jo
from jointomics.cli.analysis import analysis_command
from jointomics.cli.options import StudyArgument


@analysis_command
def classify(
    study: StudyArgument,
    horizon: Annotated[float, Option(help="Poor is an event by this time, and good is follow-up beyond it.")],
    classifier: Annotated[
        list[str] | None,
        Option(
            help="{classifiers}, or the indices npi, nih and st-gallen. Repeat it for several.",
            show_default="nmc",
        ),
    ] = None,
    integration: Annotated[
        list[str] | None,
        Option(
            help="expression, clinical, early, intermediate, late-and or late-or. Repeat it for several.",
            show_default="all; expression for correlation; clinical for committee and logistic",
        ),
    ] = None,
    index: Annotated[
        list[str] | None,
        Option(metavar="FORMULA", help="A fixed classifier: poor where this is above 0. Repeatable."),
    ] = None,
    covariate: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Use these clinical columns, not the study's. Repeatable.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="FORMULA", help="Train and test each subgroup apart, such as 'er_percent > 10'.")
    ] = None,
    tune: Annotated[str, Option(help="What the inner loop optimises: error or auc.")] = "error",
    inner_folds: Annotated[int, Option(help="Folds of the inner loop.")] = 10,
    features_up_to: Annotated[int, Option(help="The most features that the inner loop may choose.")] = 200,
    threshold: Annotated[
        str, Option(help="On whom the odds ratio's threshold is set: training, or evaluated, which is optimistic.")
    ] = "training",
    paper_test: Annotated[
        bool, Option("--paper-test", help="Add van Vliet's uncorrected t-test, which is far too confident.")
    ] = False,
    gene_sets: Annotated[
        Path | None, Option(metavar="GMT", help="Test the final classifiers' genes for enrichment in these sets.")
    ] = None,
    **options: Any,
) -> "jo.Result":
    """Classify outcome from genes, clinical data or both.

    The design cv has 60 repeats of 5 folds here, and the design leave-patient-out is allowed too.
    """
    return jo.classify(
        study,
        horizon=horizon,
        classifiers=classifier,
        integrations=integration,
        indices=index,
        covariates=covariate,
        by=by,
        tune=tune,
        inner_folds=inner_folds,
        features_up_to=features_up_to,
        threshold=threshold,
        paper_test=paper_test,
        gene_sets=gene_sets,
        **options,
    )
