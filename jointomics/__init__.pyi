from .analyses.result import Result as Result
from .analyses.validation import validate as validate
from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
from .errors import NotEstimable as NotEstimable
from .io.study_file import example as example
from .io.study_file import read_study as read_study
from .merging.estimator import ComBat as ComBat
from .merging.standardise import rank_within_samples as rank_within_samples
from .merging.standardise import zscore as zscore
from .meta_analysis.inverse_normal import inverse_normal as inverse_normal
from .study.cohort import Cohort as Cohort
from .study.study import Study as Study
from .survival.metrics import auc as auc
from .survival.metrics import auc_ipcw as auc_ipcw
from .survival.metrics import c_index as c_index
from .survival.metrics import c_uno as c_uno
from .survival.metrics import hazard_ratio as hazard_ratio
from .survival.metrics import roc_curve as roc_curve
from .survival.screen import cox_screen as cox_screen

__version__: str
