"""Commands of governance."""

from switchgate.cli.governance import benchmark, calibrate, drift, incident, record, regression

COMMANDS = (
    benchmark.benchmark,
    calibrate.calibrate,
    drift.drift,
    regression.regression,
    incident.incident,
    record.record,
)
