"""What people wrote beside their acts. A figures-only report goes without it."""

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import Version
from switchgate.schemas.governance.calibration import CalibrationWithdrawal
from switchgate.store.governance.benchmarks import description_of
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.benchmark.rubrics import wording_of


class Words:
    def __init__(self, journal: Journal | None = None) -> None:
        self._journal = journal

    def note(self, act: Act) -> str:
        return self._journal.note_of(act) if self._journal else ""

    def reason(self, act: CalibrationWithdrawal) -> str:
        return self.note(act)

    def description(self, version: Version) -> list[tuple[str, str]]:
        about = description_of(self._journal, version) if self._journal else ()
        return [(name.capitalize(), said) for name, said in about]

    def dimensions(self, version: Version) -> dict[str, str]:
        return wording_of(self._journal, version.rubric).dimensions if self._journal else {}


class ReasonsOnly(Words):
    """For a Run's report. A withdrawal can reseat a judge, so the verdict may rest on it."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._all = Words(journal)

    def reason(self, act: CalibrationWithdrawal) -> str:
        try:
            return self._all.reason(act)
        except InputError:
            # An edited note must not keep a paid Run from its report.
            return "The note was changed afterwards."
