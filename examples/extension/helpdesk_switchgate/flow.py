"""A flow of the team's own: it decides again only when the last verdict is out of date.

python -m helpdesk_switchgate.flow MONITOR
"""

import sys

from prefect import flow

from switchgate import api


@flow(persist_result=False)
def audit_then_decide(monitor_file: str) -> dict[str, str]:
    last = api.audit_flow(monitor_file).last_verdict
    if last and last.standing == "current":
        return {}
    run, monitor = api.current_run(), api.load_monitor(monitor_file)
    api.ingest(run.home, monitor)
    api.classify(run.home, monitor)
    api.budget_gate(run, monitor, api.sample(run, monitor))
    return {candidate.name: candidate.verdict for candidate in api.carry_out(run).candidates}


if __name__ == "__main__":
    print(audit_then_decide(sys.argv[1]))
