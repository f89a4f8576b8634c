"""Sends spans over OTLP as an application would. It runs on Phoenix's own Python."""

import json
import sys

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import set_span_in_context

url, project = sys.argv[1:]
provider = TracerProvider(resource=Resource({"openinference.project.name": project}))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
tracer = provider.get_tracer("shop")
for started, attributes in json.load(sys.stdin):
    at = int(started * 1e9)
    chain = tracer.start_span("ask", attributes={"openinference.span.kind": "CHAIN"}, start_time=at)
    call = tracer.start_span(
        "ChatCompletion",
        set_span_in_context(chain),
        attributes=attributes | {"openinference.span.kind": "LLM"},
        start_time=at,
    )
    call.end(at + 10**9)
    chain.end(at + 10**9)
provider.shutdown()
