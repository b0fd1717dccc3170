from typing import Annotated, Any

from typer import Option

import jointomics as jo
from jointomics.cli import model_options as model
from jointomics.cli.analysis import analysis_command
from jointomics.cli.options import StudyArgument


@analysis_command
def compare(
    study: StudyArgument,
    method: Annotated[list[str] | None, Option(help=model.METHOD_HELP, show_default="zscore1")] = None,
    genes: model.Genes = None,
    signature: model.SignatureFiles = None,
    candidates: model.Candidates = None,
    selector: Annotated[list[str] | None, Option(help=model.SELECTOR_HELP, show_default="all")] = None,
    learner: Annotated[list[str] | None, Option(help=model.LEARNER_HELP, show_default="all but multikernel")] = None,
    with_covariates: model.WithCovariates = False,
    stratify: model.Stratify = False,
    horizon: model.Horizons = None,
    nulls: model.Nulls = 500,
    bootstrap: model.Bootstrap = 500,
    permutations: model.Permutations = 0,
    **options: Any,
) -> "jo.Result":
    """Validate every pair of a selector and a learner, and an honest choice among them."""
    return jo.compare(
        study,
        methods=method,
        genes=genes,
        signature=signature or None,
        candidates=candidates,
        selector=selector,
        learner=learner,
        with_covariates=with_covariates,
        stratify=stratify,
        horizon=horizon,
        nulls=nulls,
        bootstrap=bootstrap,
        permutations=permutations,
        **options,
    )
