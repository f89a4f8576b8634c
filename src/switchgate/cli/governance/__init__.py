"""Commands of governance."""

from switchgate.cli.governance import benchmark, calibrate, drift, record, regression

COMMANDS = (
    benchmark.benchmark,
    calibrate.calibrate,
    drift.drift,
    regression.regression,
    regression.incident,
    record.record,
)
