"""Any scikit-learn transformer as a correction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.base import Correction, FittedCorrection
from jointomics.corrections.scaled import Scaled, with_values
from jointomics.errors import InputError, NotEstimable, some
from jointomics.estimators import fresh_copy, is_estimator, one_line, takes
from jointomics.parallel.seeds import Seed
from jointomics.study.align import by_id, numbers
from jointomics.study.view import Part, View


class TransformerCorrection(Correction):
    """The transformer is fitted on all training patients, without outcomes, and then transforms one cohort at a time.

    It gets samples x genes as a DataFrame, and each sample's cohort as the Series ``batch`` wherever a method has
    that parameter. A gene that a cohort lacks is shown at its training mean.
    """

    holds_gil = True
    fewest_samples = 1
    leaves_cohort_differences = True  # nothing says otherwise, and screening within cohorts is safe either way

    def __init__(self, transformer: Any) -> None:
        if not is_estimator(transformer, "transform"):
            raise InputError(
                f"A method is a name, or a scikit-learn transformer with fit and transform, not {transformer!r}."
            )
        self.transformer = transformer
        self.name = type(transformer).__name__
        self.sentence = one_line(transformer)

    def fit(self, train: View, seed: Seed) -> FittedCorrection:
        parts = train.sorted_by_name().parts
        means = Scaled.uncorrected(parts).means()
        expression, batch = _as_frame(parts, train.genes, means)
        steps = _steps(fresh_copy(self.transformer, seed.integer()))
        for step in steps:
            _call(self.name, step.fit, expression, batch)
            if step is steps[-1]:  # one cohort is enough to show the features
                first = (batch == parts[0].name).to_numpy()
                expression, batch = expression[first], batch[first]
            expression = _transformed(self.name, step, expression, batch)
        features = expression.columns
        if len(features) == len(train.genes) and features.isin(train.genes).all():
            features = train.genes
        return _FittedTransformer(self.name, steps, train.genes, means, features)


@dataclass(frozen=True, eq=False)
class _FittedTransformer(FittedCorrection):
    name: str
    steps: Sequence[Any]
    genes: pd.Index
    means: Floats
    outputs: pd.Index

    def features(self, genes: pd.Index) -> pd.Index:
        return self.outputs

    def apply(self, view: View) -> Scaled:
        return Scaled.uncorrected([self._corrected(part) for part in view.parts])

    def including(self, view: View) -> FittedCorrection:
        raise NotEstimable(f"{self.name} cannot learn from a reference cohort")

    def _corrected(self, part: Part) -> Part:
        expression, batch = _as_frame([part], self.genes, self.means)
        for step in self.steps:
            expression = _transformed(self.name, step, expression, batch)
        absent = self.outputs.difference(expression.columns)
        if len(absent):
            raise InputError(f"The method {self.name} gave {some(absent)} in training, but not for {part.name!r}.")
        values = np.array(numbers(expression[self.outputs], f"The result of {self.name}").T, order="C")
        has = ~self.outputs.isin(self.genes[~part.has])  # a new feature, such as a component, is never lacking
        if not np.isfinite(values[has]).all():
            raise NotEstimable(f"{self.name} gave missing or infinite values in cohort {part.name!r}")
        return with_values(part, values, self.outputs, has)


def _as_frame(parts: Sequence[Part], genes: pd.Index, means: Floats) -> tuple[pd.DataFrame, pd.Series]:
    view = View(tuple(parts), genes)
    ids = pd.Index(view.samples)
    if ids.has_duplicates:
        ids = pd.Index(view.cohorts + ":" + view.samples)
    values = Scaled.uncorrected(parts).filled(means).matrix()
    return pd.DataFrame(values, ids, genes, copy=False), pd.Series(view.cohorts, ids, name="batch")


def _steps(transformer: Any) -> list[Any]:
    """A pipeline is taken apart, so that each step that wants ``batch`` gets it."""
    if not hasattr(transformer, "steps"):
        return [transformer]
    steps = []
    for _, step in transformer.steps:
        if step not in (None, "passthrough"):
            steps += _steps(step)
    return steps


def _call(name: str, method: Any, expression: pd.DataFrame, batch: pd.Series) -> Any:
    keywords = {"batch": batch} if takes(method, "batch") else {}
    try:
        return method(expression, **keywords)
    except TypeError as error:  # a bad setting or a wish for outcomes, which would fail in every split
        raise InputError(f"The method {name} cannot be run on expression and batch alone: {error}") from error
    except (ArithmeticError, ValueError) as error:
        raise NotEstimable(f"{name} failed: {error}") from error


def _transformed(name: str, step: Any, expression: pd.DataFrame, batch: pd.Series) -> pd.DataFrame:
    result = _call(name, step.transform, expression, batch)
    if np.ndim(result) != 2:
        raise InputError(f"The method {name} must return samples x features, but gave the shape {np.shape(result)}.")
    result = by_id(result, expression.index, len(expression), f"The result of {name}")
    if not isinstance(result, pd.DataFrame):
        result = pd.DataFrame(result, expression.index, _output_names(step, expression.columns, result.shape[1]))
    if result.columns.inferred_type != "string":
        result = result.rename(columns=str)
    if result.columns.has_duplicates:
        raise InputError(f"The method {name} repeats the features {some(result.columns[result.columns.duplicated()])}.")
    return result


def _output_names(step: Any, inputs: pd.Index, width: int) -> Sequence[str]:
    if hasattr(step, "get_feature_names_out"):
        return list(step.get_feature_names_out())
    if width == len(inputs):
        return list(inputs)
    return [f"feature{number}" for number in range(width)]
