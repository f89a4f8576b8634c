"""Phoenix's REST API, after the routes of its server 20.26. The slow suite uses the real one."""

from switchgate.sandbox.provider import Response
from tests.platforms.fakes import SECRET, Fake, between, only, require


def attributes_of(call):
    messages = {"input": call.messages[0], "output": call.answer or {}}
    return {"llm.model_name": call.model, "llm.token_count.prompt": 15} | {
        f"llm.{side}_messages.0.message.{name}": value
        for side, message in messages.items()
        for name, value in message.items()
    }


class Phoenix(Fake):
    NAME = "phoenix"
    KEYS = {"PHOENIX_API_KEY": SECRET}

    def is_authorized(self, headers):
        return headers.get("authorization") == f"Bearer {SECRET}"

    def refusal(self, status, message):
        return Response(status, message)

    def exported(self, call):
        return {
            "id": f"U3Bhbjo{call.number}",
            "name": "ChatCompletion",
            "context": {"trace_id": self.trace_id(call), "span_id": self.span_id(call.number)},
            "parent_id": self.span_id(call.parent),
            "span_kind": "LLM",
            "start_time": call.start.isoformat(),
            "end_time": call.end,
            "status_code": "OK",
            "attributes": attributes_of(call),
        }

    def route(self, request):
        match request.method, request.path.split("/")[1:]:
            case "GET", ["v1", "projects", project, "spans"]:
                require(project == "support", 404, f"Project with name {project} not found")
                return self._spans(request.query)
            case "GET", ["v1", "projects", "support", "span_annotations"]:
                return self._annotations(request.query)
            case "POST", ["v1", "span_annotations" | "trace_annotations" as route]:
                return self._annotate(route.partition("_")[0], request)
        return require(False, 404, "Not Found")

    def _spans(self, query):
        only(query, "start_time end_time span_kind limit cursor")
        require((limit := int(query["limit"])) <= 1000, 422)
        found = [one for one in self.calls if between(one, query["start_time"], query["end_time"])]
        page, cursor = self.page(found, query.get("cursor"), limit)
        return {"data": list(map(self.exported, page)), "next_cursor": cursor}

    def _annotations(self, query):
        only(query, "span_ids include_annotation_names limit cursor")
        found = [
            {"span_id": id_, "result": {"score": value}, "updated_at": call.end}
            for call, name, value in self.scores
            if (id_ := self.span_id(call.number)) in query["span_ids"].split(",")
            and name == query["include_annotation_names"]
        ]
        end = (start := int(query.get("cursor", 0))) + int(query["limit"])
        return {"data": found[start:end], "next_cursor": str(end) if found[end:] else None}

    def _annotate(self, kind, request):
        if request.query.get("sync") != "true":
            return {"data": []}
        known = {self.exported(call)["context"][f"{kind}_id"] for call in self.calls}
        for one in request.body["data"]:
            only(one, f"{kind}_id name identifier annotator_kind result metadata")
            require(one["annotator_kind"] in ("LLM", "CODE", "HUMAN"), 422)
            id_ = one[f"{kind}_id"]
            require(id_ in known, 404, f"{kind.title()}s with IDs {id_} do not exist.")
            self.written[id_, one["name"], one["identifier"]] = one
        return {"data": [{"id": "QW5ub3RhdGlvbjox"} for _ in request.body["data"]]}

    def outcomes(self):
        return sorted((*key[:2], one["result"]["label"]) for key, one in self.written.items())
