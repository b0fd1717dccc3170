"""The corrections by name, and the way in for those from outside the package."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from jointomics.corrections.base import Correction
from jointomics.corrections.centre import Centre
from jointomics.corrections.combat import CombatJoint, CombatThenMap
from jointomics.corrections.combat_seq import CombatSeqThenMap
from jointomics.corrections.limma import Limma
from jointomics.corrections.none import NONE
from jointomics.corrections.quantile import Quantile
from jointomics.corrections.rank import Rank
from jointomics.corrections.transformer import TransformerCorrection
from jointomics.corrections.zscore import ZSCORE_WITHIN_COHORTS, ZscorePooled
from jointomics.described import by_name, resolve


class Transformer(Protocol):
    """In the style of scikit-learn. Either method may also take ``batch``."""

    def fit(self, expression: Any, /, *arguments: Any, **keywords: Any) -> Any: ...

    def transform(self, expression: Any, /, *arguments: Any, **keywords: Any) -> Any: ...


NamedOrOwn = str | Transformer
Methods = NamedOrOwn | Sequence[NamedOrOwn] | Mapping[str, NamedOrOwn]
"""How users choose corrections."""

CORRECTIONS: dict[str, Correction] = by_name(
    ZSCORE_WITHIN_COHORTS,
    ZscorePooled(),
    CombatThenMap(),
    CombatJoint(),
    CombatSeqThenMap(),
    Limma(),
    Quantile(),
    Rank(),
    Centre(),
    NONE,
)

WITHOUT_TEST_SIDE = {name: method for name, method in CORRECTIONS.items() if not method.uses_test_expression}
"""Those that mean something where there is no split."""

QUICK = [method for method in WITHOUT_TEST_SIDE.values() if not method.slow]
"""Those that ``check`` and the report of ``merge`` try unasked."""


def corrections_of(given: Any, catalogue: Mapping[str, Correction] = CORRECTIONS) -> list[Correction]:
    """From a name, a transformer, a list of these, or a mapping that names them."""
    return resolve("method", given, catalogue, _adopt)


def _adopt(method: Any) -> Correction:
    if isinstance(method, Correction):
        return method
    # Our own estimators know their fast form. A subclass may have changed what they do, so it inherits none.
    if "as_correction" in vars(type(method)):
        correction: Correction = method.as_correction()
        return correction
    return TransformerCorrection(method)
