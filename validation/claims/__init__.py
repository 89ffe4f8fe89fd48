"""One file for each kind of claim, which says everything about it. A claim gives no verdict."""

from validation.claims.base import Claim
from validation.claims.bayes_factor import LogBayesFactor
from validation.claims.conditionals import Conditionals, SiteConditionals
from validation.claims.covariance import Covariance
from validation.claims.evidence import LogEvidence
from validation.claims.evidence_gradient import LogEvidenceGradient
from validation.claims.gradients import Gradients
from validation.claims.hyperparameters import Hyperparameters
from validation.claims.joint_density import JointDensity, LogJoint, PosteriorKernel
from validation.claims.joint_predictive import JointPredictive
from validation.claims.kernels import LogKernels
from validation.claims.mode import Mode
from validation.claims.moments import Mean, Variance
from validation.claims.posterior import Posterior
from validation.claims.predictive import Predictive, PredictiveDensity
from validation.claims.samplers import Chain, Draw, Step

CLAIMS: dict[str, Claim] = {
    claim.name: claim
    for claim in (
        Posterior(),
        Hyperparameters(),
        Mean(),
        Variance(),
        Covariance(),
        Mode(),
        JointDensity(),
        PosteriorKernel(),
        LogJoint(),
        Conditionals(),
        SiteConditionals(),
        LogKernels(),
        Gradients(),
        LogEvidence(),
        LogEvidenceGradient(),
        LogBayesFactor(),
        Predictive(),
        PredictiveDensity(),
        JointPredictive(),
        Step(),
        Draw(),
        Chain(),
    )
}
