import pytest

from tests.team import CANDIDATE, answering


@pytest.fixture
def same_answers(host):
    """Answers that equal the control's need no judge, and the judges' calls are most of a Run's."""
    host.script(CANDIDATE, answering("Certainly:"))
