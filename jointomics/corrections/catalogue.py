"""The merge methods by name."""

from jointomics.corrections.centre import Centre
from jointomics.corrections.combat import CombatJoint, CombatThenMap
from jointomics.corrections.merged import MergeMethod
from jointomics.corrections.rank import Rank
from jointomics.corrections.zscore import ZscorePooled, ZscoreWithinCohorts

MERGE_METHODS: dict[str, MergeMethod] = {
    method.name: method
    for method in (ZscoreWithinCohorts(), ZscorePooled(), CombatThenMap(), CombatJoint(), Rank(), Centre())
}
METHODS = [name for name, method in MERGE_METHODS.items() if not method.uses_test_expression]
