"""One of each thing that an extension can add. A Monitor names it in `extensions`.

Each part has a module of its own, because a change to a rule's module calls for a reingest.
"""

from helpdesk_switchgate import checks, gateway, tickets, topics
from switchgate.extend import Extension

extension = Extension(
    formats={"helpdesk": tickets.FORMAT},
    rules={"card_number": tickets.CARD_NUMBER},
    categorizers=[topics.topic_of],
    hosts={"helpdesk-gateway": gateway.HOST},
    answer_checks=[checks.promises_nothing],
    audit_checks=[checks.slow_answers],
)
