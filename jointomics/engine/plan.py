"""What all analyses share: their options, and the way from a study to a result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

import pandas as pd

from jointomics.arrays import Ints
from jointomics.corrections.base import Correction
from jointomics.described import as_list
from jointomics.engine import loop, splits
from jointomics.engine.protocol import Method
from jointomics.engine.repeated_patients import without_repeated_patients
from jointomics.engine.result import Account, Result
from jointomics.engine.splits import COHORT_DESIGNS, CV, EXTERNAL, LEAVE_PATIENT_OUT, Split
from jointomics.errors import InputError, choose, count, some, whole_number
from jointomics.io.atomic import PathLike
from jointomics.io.files import checksum, user_path
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import LARGEST_SEED, Seed
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.duplicates import each_person_once
from jointomics.preprocess.lone_patients import without_lone_patients
from jointomics.study.gene_rows import GENE_RULES, MOST
from jointomics.study.study import StudyData

StudySource = StudyData | PathLike


class Options(TypedDict, total=False):
    """The options that ``validate``, ``added_value``, ``classify`` and ``variance`` share.

    Attributes
    ----------
    design
        One or more of ``leave-one-out``, ``leave-two-out``, ``pairwise`` and ``cv``. The default is
        ``leave-one-out``, or ``cv`` for a single cohort.
    train
        Fit once on these cohorts, and test each other cohort on its own. This is the design ``external``.
    test
        Keep only the split that holds out these cohorts.
    folds, repeats
        Of the design ``cv``.
    pooled
        Treat a test set of several cohorts as one. Differences between cohorts then count as prognosis.
    shared_genes
        ``most``, the default: a split has the genes of its test cohorts that training cohorts with at least half of
        the events have. ``all``: only the genes that all its cohorts have.
    endpoint
        One of the study file's ``endpoints``.
    keep_duplicates
        Keep every sample of a patient who was measured more than once, even on the two sides of a split.
    seed
        Of every random choice; 0 by default.
    jobs
        Local workers; all cores by default. Results do not depend on it.
    scheduler, client
        The address of a Dask scheduler, or a Dask client, to run on instead.
    progress
        Show a bar on a terminal during long work; true by default.
    """

    design: str | Sequence[str] | None
    train: str | Sequence[str] | None
    test: str | Sequence[str] | None
    folds: int | None
    repeats: int | None
    pooled: bool
    shared_genes: str
    endpoint: str | None
    keep_duplicates: bool
    seed: int
    jobs: int | None
    scheduler: str | None
    client: Any
    progress: bool


def known_names(kind: str, values: Any, names: Iterable[str]) -> list[str]:
    """``as_list`` for names from a fixed set, in any letter case."""
    choices = {name: name for name in names}
    return as_list([choose(kind, value, choices) for value in as_list(values)])


def as_study(source: StudySource, endpoint: str | None = None, *, outcomes: bool | None = True) -> StudyData:
    if not isinstance(source, StudyData):
        from jointomics.io.study_file import read_study

        return read_study(source, endpoint=endpoint, outcomes=outcomes)
    if endpoint is not None:
        raise InputError("An endpoint is chosen while reading: pass it to read_study, or pass the study's path here.")
    return source


class Plan:
    """A study with checked options. Add to ``notes`` whatever the user should be told."""

    def __init__(self, source: StudySource, *, all_training: bool = False, **options: Unpack[Options]) -> None:
        """With ``all_training``, no patient is held out, so a probable duplicate counts once from the start."""
        unknown = options.keys() - Options.__annotations__.keys()
        if unknown:
            raise TypeError(f"Unknown option {some(sorted(unknown))}.")
        self.options = options
        self.pooled = bool(options.get("pooled"))
        self.shared_genes = choose("shared_genes", options.get("shared_genes", MOST), GENE_RULES)
        self.seed = Seed(whole_number("seed", options.get("seed", 0), 0, LARGEST_SEED))
        self.executor = Executor(
            options.get("jobs"), options.get("scheduler"), options.get("client"), options.get("progress", True)
        )
        with self.threads():
            study = as_study(source, options.get("endpoint"))
            for cohort in study:
                cohort.require_outcome()
            self.study, self.duplicates = each_person_once(
                study,
                keep_duplicates=bool(options.get("keep_duplicates")),
                tested=_tested(study, options),
                all_training=all_training,
            )
        self.study = without_lone_patients(self.study)
        self.notes = [*self.study.all_notes(), *self.duplicates.notes]
        self.inputs = dict(self.study.inputs)
        self.settings: dict[str, Any] = {
            "endpoint": options.get("endpoint"),
            "pooled": self.pooled,
            "shared_genes": self.shared_genes,
            "keep_duplicates": bool(options.get("keep_duplicates")),
            "duplicates_unsearched": self.duplicates.unsearched,
            "seed": self.seed.root,
        }

    def record_input(self, file: PathLike) -> None:
        """Note a file that was read beside the study, so that it has a checksum and is never overwritten."""
        path = user_path(file)
        self.inputs[str(path)] = checksum(path)

    def threads(self) -> Any:
        """A context that holds work outside the engine to ``jobs`` threads."""
        return thread_budget(workers(self.executor.jobs))

    def narrow(self, study: StudyData) -> None:
        """Go on with other patients or covariates. Call this before ``splits``."""
        self.study = study
        self.duplicates = self.duplicates.within(study)

    def splits(
        self,
        *,
        folds: int = 5,
        repeats: int = 10,
        classes: Mapping[str, Ints] | None = None,
        by_patient: bool = False,
        needs_training: bool = True,
    ) -> list[Split]:
        """The splits that the options ask for, with no patient on both sides.

        ``folds`` and ``repeats`` are the analysis's defaults, ``classes`` stratify the folds in place of
        the events, and ``by_patient`` allows the design leave-patient-out. Unless the analysis ``needs_training``,
        a lone cohort is tested whole.
        """
        study, train, test = self.study, self.cohorts("train"), self.cohorts("test")
        allowed = [*COHORT_DESIGNS, CV, EXTERNAL]
        if by_patient:
            allowed.append(LEAVE_PATIENT_OUT)
        designs = known_names("design", self.options.get("design"), allowed)
        if train and set(designs) - {EXTERNAL}:
            raise InputError(f"Naming the training cohorts is a design of its own, so drop the design {some(designs)}.")
        if EXTERNAL in designs and not train:
            raise InputError(f"The design {EXTERNAL} needs the training cohorts. Name them with --train.")
        nobody_left = len(study) == max(len(test), 1)
        found: list[Split] = []
        if train or (nobody_left and not designs and not needs_training):
            designs = [EXTERNAL]
            found = [splits.external(study, train, test)]
        elif not designs and test:
            designs = [{1: "leave-one-out", 2: "leave-two-out"}.get(len(test), "hold-out")]
            found = [splits.hold_out(study, designs[0], test)]
        else:
            designs = designs or ["leave-one-out" if len(study) > 1 else CV]
            for design in designs:
                if design in COHORT_DESIGNS:
                    found += _testing(COHORT_DESIGNS[design](study), test, design)
                elif test:
                    raise InputError(f"The design {design} splits patients, so it cannot hold out a test cohort.")
                elif design == CV:
                    shape = (self._setting("folds", folds, 2, 10_000), self._setting("repeats", repeats, 1, 10_000))
                    found += splits.cross_validation(study, *shape, self.seed, classes)
                else:
                    found += splits.leave_patient_out(study)
        unused = [name for name in ("folds", "repeats") if self.options.get(name) is not None]
        if unused and CV not in designs:
            self.notes.append(f"The setting {some(unused)} has no effect, since the design is not cv.")
        self.settings |= {"design": designs, "train": train, "test": test}
        return self._without_repeated_patients(found)

    def cohorts(self, option: str) -> list[str]:
        """The cohorts that the option ``train`` or ``test`` names."""
        return [self.study[name].name for name in as_list(self.options.get(option))]

    def _setting(self, name: str, default: int, least: int, most: int) -> int:
        value = self.options.get(name)
        self.settings[name] = number = whole_number(name, default if value is None else value, least, most)
        return number

    def _without_repeated_patients(self, found: list[Split]) -> list[Split]:
        cleaned, changed = without_repeated_patients(found, self.duplicates.persons)
        if changed and self.options.get("keep_duplicates"):
            self.notes.append(
                f"As asked, a patient is on both sides of {count(changed, 'split')}, which flatters them."
            )
            return found
        if changed:
            self.notes.append(
                f"Repeats of test patients were dropped from the training side of {count(changed, 'split')}."
            )
        return cleaned

    def run(self, found: Sequence[Split], methods: Sequence[Method], judge: loop.Judge) -> dict[str, pd.DataFrame]:
        return loop.run(self.study, found, methods, judge, self.executor, self.seed, self.shared_genes)

    def splits_table(self, found: Sequence[Split]) -> pd.DataFrame:
        """How many genes, patients and events each split had."""
        return loop.splits_table(self.study, found, self.shared_genes)

    def result(
        self,
        account: Account,
        tables: Mapping[str, pd.DataFrame],
        corrections: Sequence[Correction] = (),
        **settings: Any,
    ) -> Result:
        """``corrections`` are those that the analysis compared, for the words and plots of its report."""
        notes = list(dict.fromkeys(self.notes))
        return Result(
            account,
            self.study,
            dict(tables),
            settings | self.settings,
            notes,
            inputs=self.inputs,
            corrections=corrections,
        )


def _tested(study: StudyData, options: Options) -> list[str]:
    """The cohorts that are only ever tested. A patient who is also in another cohort stays in these."""
    train, test = as_list(options.get("train")), as_list(options.get("test"))
    if train and not test:
        return [name for name in study.names if name not in train]
    return test


def _testing(found: list[Split], test: Sequence[str], design: str) -> list[Split]:
    kept = [split for split in found if not test or set(split.test) <= set(test)]
    if not kept:
        raise InputError(f"No split of the design {design} holds out just {some(test)}. Name two cohorts to test.")
    return kept
