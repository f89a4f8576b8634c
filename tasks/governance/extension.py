"""Governance as an extension that every Monitor has. The stages know it by these hooks alone."""

from switchgate.schemas.extension import BuiltInExtension, Internal
from switchgate.tasks.governance import gates
from switchgate.tasks.governance.benchmark.sample import take_benchmark
from switchgate.tasks.governance.calibration.recall import calibrated_recall
from switchgate.tasks.governance.contribution import contribute
from switchgate.tasks.governance.erasure import erase_examples
from switchgate.tasks.governance.outdated import outdating_acts
from switchgate.tasks.governance.record.document import report_section
from switchgate.tasks.governance.regression.term import RegressionTerm
from switchgate.tasks.governance.staleness import old_edition
from switchgate.tasks.governance.state import due_findings

extension = BuiltInExtension(
    terms=[RegressionTerm()],
    gates=[Internal(gates.refusals), Internal(gates.warnings)],
    report_sections=[Internal(report_section)],
    audit_checks=[Internal(lambda tonight: due_findings(tonight.corpus.home, tonight.monitor))],
    sample=take_benchmark,
    calibrated_recall=calibrated_recall,
    contribution=contribute,
    outdated=outdating_acts,
    notices=old_edition,
    erase=erase_examples,
)
