"""A real Prefect server, as its UI would use it."""

import time

import httpx

FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def until(look, seconds=180):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.5)
    return seen


class Server:
    def __init__(self, api_url):
        self.http = httpx.Client(base_url=api_url, trust_env=False, timeout=60)

    def get(self, path):
        return self._ask("GET", path)

    def post(self, path, **body):
        return self._ask("POST", path, json=body)

    def _ask(self, method, path, **sent):
        """Prefect answers 503 while its SQLite is locked, and its own client asks again."""
        for _ in range(20):
            if (response := self.http.request(method, path, **sent)).status_code != 503:
                break
            time.sleep(0.5)
        return response.raise_for_status().json()

    def deployment(self, name):
        return self.get(f"/deployments/name/switchgate-{name.rpartition('-')[2]}/{name}")

    def start(self, name, job_variables=None, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.post(path, parameters=parameters, job_variables=job_variables or {})["id"]

    def flow_runs(self, name):
        return self.post("/flow_runs/filter", deployments={"name": {"any_": [name]}})

    def ended(self, flow_run):
        """Its last state."""
        until(lambda: self.get(f"/flow_runs/{flow_run}")["state_type"] in FINAL)
        return self.get(f"/flow_runs/{flow_run}")["state"]

    def set_state(self, flow_run, type_, name):
        self.post(f"/flow_runs/{flow_run}/set_state", state={"type": type_, "name": name})

    def artifacts(self, flow_run):
        return self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [flow_run]}})
