"""LangSmith's API, after its Python SDK 0.18: the older query of runs, and the newer."""

import re
from datetime import datetime, timedelta
from uuid import UUID

from tests.platforms.fakes import SECRET, Fake, UuidIds, between, completion, only, require

PROJECT_ID = "5f0c1f1e-7a52-4a0e-9d55-0d6c1a4b7e11"


class LangSmith(UuidIds, Fake):
    NAME = "langsmith"
    KEYS = {"LANGSMITH_API_KEY": SECRET}
    FLAGS = {}

    def is_authorized(self, headers):
        return headers.get("x-api-key") == SECRET

    def exported(self, call):
        return {
            "id": self.span_id(call.number),
            "trace_id": self.trace_id(call),
            "parent_run_id": self.span_id(call.parent),
            "session_id": PROJECT_ID,
            "name": "ChatOpenAI",
            "run_type": "llm",
            "status": "success" if call.finished else "pending",
            "error": None,
            "tags": [],
            "start_time": call.start.replace(tzinfo=None).isoformat(),
            "end_time": call.end,
            "inputs": {"model": call.model, "messages": call.messages},
            "outputs": completion(call),
            "extra": {"metadata": call.metadata},
            "prompt_tokens": 15,
            "completion_tokens": 6,
        }

    def route(self, request):
        match request.method, request.path.split("/")[1:]:
            case "GET", ["info"]:
                return {"instance_flags": self.FLAGS}
            case "GET", ["sessions"]:
                return [{"id": PROJECT_ID}] if request.query["name"] == "support" else []
            case "POST", ["runs", "query"] if not self.FLAGS:
                return self._v1(request.body)
            case "POST", ["api", "v2", "runs", "query"] if self.FLAGS:
                return self._v2(request.body)
            case "POST", ["feedback"]:
                return self._create(request.body)
            case "GET", ["feedback"]:
                return self._feedback(request.query)
            case "GET", ["feedback", id_] if id_ in self.written:
                return self.written[id_]
        return require(False, 404, "Not Found")

    def _page(self, query, projects, ids, times, limit):
        require(projects == [PROJECT_ID], 404, "No such project")
        found = [call for call in self.calls if between(call, *times)]
        named = [call for call in found if not ids or self.span_id(call.number) in ids]
        page, cursor = self.page(named, query.get("cursor"), limit)
        return list(map(self.exported, page)), cursor

    def _v1(self, query):
        only(query, "session id run_type start_time filter select limit cursor")
        require(query["limit"] <= 100 and query.get("run_type", "llm") == "llm", 422)
        times = query["start_time"], re.fullmatch(r'lt\(start_time, "(.+)"\)', query["filter"])[1]
        runs, cursor = self._page(query, query["session"], query.get("id"), times, query["limit"])
        runs = [{name: run[name] for name in query["select"]} for run in runs]
        return {"runs": runs, "cursors": {"next": cursor}}

    def _v2(self, query):
        only(
            query, "project_ids ids run_type min_start_time max_start_time selects page_size cursor"
        )
        times = query["min_start_time"], query["max_start_time"]
        start, end = map(datetime.fromisoformat, times)
        require(end - start <= timedelta(days=401) and query.get("run_type", "LLM") == "LLM")
        runs, cursor = self._page(
            query, query["project_ids"], query.get("ids"), times, query["page_size"]
        )
        items = [{name.lower(): _in_v2(run)[name] for name in query["selects"]} for run in runs]
        return {"items": items, "next_cursor": cursor}

    def _feedback(self, query):
        only(query, "session key min_created_at offset limit")
        require(query["session"] == PROJECT_ID and int(query["limit"]) <= 100, 422)
        found = [
            {"run_id": self.span_id(call.number), "score": value, "modified_at": call.end}
            for call, name, value in self.scores
            if name == query["key"]
        ]
        return found[int(query.get("offset", 0)) :][: int(query["limit"])]

    def _create(self, feedback):
        only(
            feedback,
            "id run_id trace_id session_id start_time key score value comment feedback_source "
            "extend_trace_retention",
        )
        require(UUID(feedback["id"]) and feedback.get("session_id") == PROJECT_ID, 422)
        require(feedback["id"] not in self.written, 409, "Feedback already exists")
        self.written[feedback["id"]] = feedback
        return feedback

    def outcomes(self):
        return sorted((one["run_id"], one["key"], one["value"]) for one in self.written.values())


def _in_v2(run):
    fields = {name.upper(): value for name, value in run.items()} | {"RUN_TYPE": "LLM"}
    parent, project = fields.pop("PARENT_RUN_ID"), fields.pop("SESSION_ID")
    return fields | {"PROJECT_ID": project, "PARENT_RUN_IDS": [parent] if parent else []}


class NewerLangSmith(LangSmith):
    FLAGS = {"ch_query_enabled": False, "sdb_query_enabled": True}
