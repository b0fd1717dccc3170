"""The merge methods by name."""

from jointomics.merging.centre import Centre
from jointomics.merging.combat import CombatJoint, CombatThenMap
from jointomics.merging.merged import MergeMethod
from jointomics.merging.rank import Rank
from jointomics.merging.zscore import ZscorePooled, ZscoreWithinCohorts

MERGE_METHODS: dict[str, MergeMethod] = {
    method.name: method
    for method in (ZscoreWithinCohorts(), ZscorePooled(), CombatThenMap(), CombatJoint(), Rank(), Centre())
}
