"""Langfuse's public API, after its Python SDK 5.3, and version 1 as self-hosted servers have it."""

import json
from base64 import b64encode
from math import ceil

from tests.platforms.fakes import SECRET, Fake, between, only, require

FILTERS = "type traceId fromStartTime toStartTime limit"
GROUPS = {
    "core": "id traceId startTime endTime projectId parentObservationId type",
    "basic": "name level environment sessionId",
    "io": "input output",
    "model": "model modelParameters",
    "usage": "usageDetails",
    "metadata": "metadata",
}


class Langfuse(Fake):
    NAME = "langfuse"
    KEYS = {"LANGFUSE_PUBLIC_KEY": "pk-test-0123456789", "LANGFUSE_SECRET_KEY": SECRET}
    ROUTES = ("v2/observations", "v3/scores")

    def is_authorized(self, headers):
        token = b64encode(":".join(self.KEYS.values()).encode()).decode()
        return headers.get("authorization") == f"Basic {token}"

    def exported(self, call):
        return {
            "id": self.span_id(call.number),
            "traceId": self.trace_id(call),
            "parentObservationId": self.span_id(call.parent),
            "projectId": "clx0",
            "type": "GENERATION",
            "name": "chat",
            "level": "DEFAULT",
            "environment": "production",
            "sessionId": None,
            "startTime": call.start.isoformat(),
            "endTime": call.end,
            "input": call.messages,
            "output": call.answer,
            "model": call.model,
            "modelParameters": {},
            "usageDetails": {"input": 15, "output": 6},
            "metadata": call.metadata,
        }

    def route(self, request):
        route, query = request.path.removeprefix("/api/public/"), request.query
        if (request.method, route) == ("POST", "scores"):
            return self._post(request.body)
        if route == "projects":
            return {"data": [{"id": "clx0", "name": "support"}]}
        require(route in self.ROUTES and request.method == "GET", 404, "Not found")
        if route.endswith("scores") and "name" in query:
            return self._named_scores(route, query)
        if route.endswith("scores"):
            only(query, name := "id" if route == "v3/scores" else "scoreIds")
            ids = query[name].split(",")
            return {"data": [one for one in self.written.values() if one["id"] in ids], "meta": {}}
        return self._v1(query) if route == "observations" else self._v2(query)

    def _named_scores(self, route, query):
        """Users score a whole trace."""
        is_v3, limit = route == "v3/scores", int(query["limit"])
        only(query, "name fromTimestamp limit " + ("fields cursor" if is_v3 else "page"))
        require(limit <= 100)
        found = [
            {"value": bool(value), "subject": {"kind": "trace", "id": self.trace_id(call)}}
            if query.get("fields") == "subject"
            else {"value": value, "traceId": self.trace_id(call)}
            for call, name, value in self.scores
            if name == query["name"]
        ]
        page, pages = int(query.get("cursor", query.get("page", 1))), ceil(len(found) / limit)
        meta = (
            {"cursor": str(page + 1) if page < pages else None} if is_v3 else {"totalPages": pages}
        )
        return {"data": found[(page - 1) * limit : page * limit], "meta": meta}

    def _found(self, query):
        require(query.get("type", "GENERATION") == "GENERATION")
        if "filter" in query:
            conditions = json.loads(query["filter"])
            kinds = {(one["type"], one["operator"]) for one in conditions}
            require(kinds == {("stringOptions", "any of")})
            return [
                call
                for call in self.calls
                if all(self.exported(call)[one["column"]] in one["value"] for one in conditions)
            ]
        if "traceId" in query:
            return [call for call in self.calls if self.trace_id(call) == query["traceId"]]
        times = query["fromStartTime"], query["toStartTime"]
        return [call for call in self.calls if between(call, *times)]

    def _v2(self, query):
        only(query, f"{FILTERS} fields expandMetadata cursor filter")
        require((limit := int(query.get("limit", 50))) <= 1000)
        page, cursor = self.page(self._found(query), query.get("cursor"), limit)
        data = [self._in_v2(call, query) for call in page]
        return {"data": data, "meta": {"cursor": cursor} if cursor else {}}

    def _in_v2(self, call, query):
        whole, row = query.get("expandMetadata", "").split(","), self.exported(call)
        row |= {name: row[name] and json.dumps(row[name]) for name in ("input", "output")}
        row["metadata"] = {
            name: value if name in whole else value[:200] for name, value in call.metadata.items()
        }
        groups = ["core", *query.get("fields", "basic").split(",")]
        return {name: row[name] for group in groups for name in GROUPS[group].split()}

    def _v1(self, query):
        only(query, f"{FILTERS} page")
        require((limit := int(query.get("limit", 50))) <= 100)
        found = sorted(self._found(query), key=lambda call: (call.start, call.number), reverse=True)
        page = int(query.get("page", 1))
        meta = {"page": page, "totalItems": len(found), "totalPages": ceil(len(found) / limit)}
        data = list(map(self.exported, found[(page - 1) * limit : page * limit]))
        return {"data": data, "meta": meta | {"limit": limit}}

    def _post(self, scores):
        require(isinstance(scores, list))
        for score in scores:
            self._create(score)
        return {"message": "Accepted"}

    def _create(self, score):
        """Any trace id is taken, and the day of writing is part of a score's key."""
        only(score, "id traceId observationId name value dataType comment metadata environment")
        require(isinstance(score["value"], str) == (score["dataType"] == "CATEGORICAL"))
        self.written[self.today, score["name"], score["id"]] = score
        return {"id": score["id"]}

    def outcomes(self):
        scores = self.written.values()
        return sorted(
            (one.get("observationId", one["traceId"]), one["name"], one["value"]) for one in scores
        )


class SelfHostedLangfuse(Langfuse):
    ROUTES = ("observations", "v2/scores")

    def _post(self, score):
        require(isinstance(score, dict))
        return self._create(score)
