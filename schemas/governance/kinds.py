"""Every kind of act, by the name that it is stored under."""

from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import (
    AlignmentCheck,
    BenchmarkPurge,
    BenchmarkReview,
    BenchmarkRun,
    Change,
    Scoring,
    Version,
)
from switchgate.schemas.governance.calibration import Calibration, CalibrationWithdrawal
from switchgate.schemas.governance.drift import DriftCheck, Qualification, Reanchoring
from switchgate.schemas.governance.regression import Enrolment, Erasure, Incident, Withdrawal

KINDS: dict[str, type[Act]] = {
    kind.__name__: kind
    for kind in (
        *(Version, AlignmentCheck, Scoring, BenchmarkRun, BenchmarkPurge, BenchmarkReview, Change),
        *(DriftCheck, Qualification, Reanchoring, Calibration, CalibrationWithdrawal),
        *(Enrolment, Erasure, Incident, Withdrawal),
    )
}
