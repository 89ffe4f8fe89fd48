"""Model selection: probabilities, Occam factors, cross-validation and empirical Bayes."""

from closedform.selection.approximations import (
    InformationCriteria,
    OccamSplit,
    information_criteria,
    occam_split,
)
from closedform.selection.cross_validation import k_fold, leave_one_out
from closedform.selection.empirical import EmpiricalBayes, EvidenceSurface, empirical_bayes
from closedform.selection.expectation import boxes_behind_tree, expected_log_bayes_factor
from closedform.selection.probabilities import (
    ModelAverage,
    description_length,
    log_bayes_factors,
    log_model_probabilities,
    model_average,
)
from closedform.selection.zellner_siow import ZellnerSiow

__all__ = [
    "EmpiricalBayes",
    "EvidenceSurface",
    "InformationCriteria",
    "ModelAverage",
    "OccamSplit",
    "ZellnerSiow",
    "boxes_behind_tree",
    "description_length",
    "empirical_bayes",
    "expected_log_bayes_factor",
    "information_criteria",
    "k_fold",
    "leave_one_out",
    "log_bayes_factors",
    "log_model_probabilities",
    "model_average",
    "occam_split",
]
