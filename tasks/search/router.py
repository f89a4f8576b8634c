"""For production: the model that a route sends a request to, as its Run would have said."""

from collections.abc import Sequence

from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.prompt import last_user_text
from switchgate.store.runs import Run
from switchgate.tasks.classify.categories import Classifier
from switchgate.tasks.report.result import completed_result


class Router:
    """It goes by the rules and clusters that the Run froze, whatever has changed since."""

    def __init__(self, run: Run, candidate: str | None = None) -> None:
        result, snapshot = completed_result(run), run.snapshot()
        routes = {one.name: one.route for one in result.candidates if one.route}
        if not routes or not snapshot.category_rules:
            raise InputError(
                f"Run {run.id} tested no route, so there is nothing to choose between."
            )
        if not (name := candidate or result.best):
            raise InputError(f"Run {run.id} gave no switch. To try a route all the same, name it.")
        if name not in routes:
            raise InputError(f'Run {run.id} has no route "{name}". {suggest(name, routes)}')
        self._route = routes[name]
        self._excluded, self._control = snapshot.category_rules.excluded, snapshot.control.name
        self._classifier = Classifier(run.home, snapshot.category_rules)

    def category(self, messages: Sequence[Json], label: str | None = None) -> str:
        """`label` is what the request's log line will hold in the Monitor's category_field."""
        return self._classifier.categories([label], [last_user_text(messages)])[0]

    def model(self, messages: Sequence[Json], label: str | None = None) -> str:
        """By its name in the Monitor file. An excluded category was not tested, and stays."""
        category = self.category(messages, label)
        return self._control if category in self._excluded else self._route.model_for(category)
