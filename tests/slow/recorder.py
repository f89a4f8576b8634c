"""One loopback server that stands in for every cloud: their token services, and their models.

It keeps each request as it came, and takes only the latest credentials that it has issued.
"""

import json
import re
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote
from uuid import uuid4

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

# How long before a token's end each library renews it, at the latest.
MARGINS = {"aws": 900, "google": 225, "entra": 240}


@dataclass
class Recorded:
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


class Recorder(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.token_requests = [], []
        self.issued = {name: [] for name in MARGINS}
        self.fresh_seconds = 3600
        # From a call and its messages to the answer's text, or to a status and a body.
        self.answer = lambda call, messages: "Fine."
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def environment(self, folder):
        """It leads each library here, and shuts off its search for a metadata server."""
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        account = {"type": "service_account", "project_id": "shop", "private_key": key.decode()}
        account |= {"client_email": "run@shop.invalid", "token_uri": f"{self.url}/token/google"}
        (folder / "account.json").write_text(json.dumps(account))
        return {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.url}/token/aws",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
            "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "account.json"),
            "NO_GCE_CHECK": "true",
            "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
            "IDENTITY_ENDPOINT": f"{self.url}/token/entra",
            "IDENTITY_HEADER": "stand-in",
        }

    def respond(self, call):
        if found := re.match(r"/token/(\w+)", call.path):
            self.token_requests.append(call)
            return 200, self._issue(found[1])
        self.calls.append(call)
        if not self._is_authorized(call):
            return 403, {"message": f"Expired or wrongly signed: {call.headers}"}
        answer = self.answer(call, _messages(call.body))
        return (200, _reply(call.path, answer)) if isinstance(answer, str) else answer

    def _issue(self, cloud):
        token, seconds = f"{cloud}-token-{uuid4().hex}", MARGINS[cloud] + self.fresh_seconds
        self.issued[cloud].append(token)
        if cloud == "aws":
            end = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
            keys = {"AccessKeyId": f"ID{token[-12:]}", "SecretAccessKey": f"secret-{token}"}
            return keys | {"Token": token, "Expiration": end}
        times = {"expires_in": seconds, "expires_on": int(time.time()) + seconds}
        return {"access_token": token, "token_type": "Bearer", "resource": "any", **times}

    def _is_authorized(self, call):
        given = call.headers.get("authorization", "")
        if given.startswith("AWS4"):
            return self._is_signed(call, self.issued["aws"][-1])
        cloud = re.match(r"Bearer (\w+)-token-", given)
        return not cloud or given == f"Bearer {self.issued[cloud[1]][-1]}"

    def _is_signed(self, call, token):
        """botocore signs again what arrived, as AWS would."""
        scope, names, signature = re.findall(r"=([^, ]+)", call.headers["authorization"])
        _, _, region, service, _ = scope.split("/")
        signed = {name: call.headers[name] for name in names.split(";")}
        request = AWSRequest("POST", self.url + call.path, signed, call.raw)
        request.context["timestamp"] = call.headers["x-amz-date"]
        signer = SigV4Auth(Credentials("any", f"secret-{token}", token), service, region)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        return signer.signature(text, request) == signature


def _messages(body):
    """The text of a request in any of the APIs, as Chat Completions messages."""
    system = body.get("system") or body.get("systemInstruction", {}).get("parts")
    turns = [{"role": "system", "content": system}] if system else []
    turns += body.get("messages") or body.get("contents") or body["input"]
    return [
        {"role": turn.get("role"), "content": _text(turn.get("content") or turn.get("parts"))}
        for turn in turns
    ]


def _text(content):
    is_list = isinstance(content, list)
    return "".join(part.get("text", "") for part in content) if is_list else content


def _reply(path, text):
    action = re.split("[/:]", unquote(path).partition("?")[0])[-1]
    if action == "converse":
        usage = {"inputTokens": 20, "outputTokens": 5, "totalTokens": 25}
        message = {"role": "assistant", "content": [{"text": text}]}
        return {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}
    if action == "generateContent":
        usage = {"promptTokenCount": 20, "candidatesTokenCount": 5}
        return {"candidates": [{"content": {"parts": [{"text": text}]}}], "usageMetadata": usage}
    if action == "completions":
        usage = {"prompt_tokens": 20, "completion_tokens": 5}
        return {"choices": [{"message": {"role": "assistant", "content": text}}], "usage": usage}
    usage = {"input_tokens": 20, "output_tokens": 5}
    if action == "responses":
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return {"output": [message], "usage": usage}
    return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, body = self.server.respond(Recorded(self.path, headers, raw))
        sent = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(sent)))
        self.end_headers()
        self.wfile.write(sent)

    do_GET = do_POST

    def log_message(self, *_):
        """Requests are not logged."""
