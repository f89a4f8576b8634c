"""A LiteLLM callback that writes each call's standard logging payload to the file in TRAFFIC_LOG.

Put it beside the proxy's configuration, and add this there:

    litellm_settings: {callbacks: "traffic_log.logger"}
"""

import json
import os
from pathlib import Path

from litellm.integrations.custom_logger import CustomLogger


class TrafficLog(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        if payload := kwargs.get("standard_logging_object"):
            with Path(os.environ["TRAFFIC_LOG"]).open("a") as file:
                file.write(json.dumps(payload, default=str) + "\n")

    async_log_failure_event = async_log_success_event


logger = TrafficLog()
