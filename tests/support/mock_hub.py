"""A Hub on loopback, with the routes by which huggingface_hub creates a repository and commits to it."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from loopback import listening

_LARGE = (".safetensors", ".parquet", ".whl")


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    files: dict = field(default_factory=lambda: {".gitattributes": b""})
    commits: int = 0


@dataclass
class Hub:
    address: str = ""
    token: str = "hf_mock"
    repositories: dict = field(default_factory=dict)  # by "models/OWNER/NAME"
    objects: dict = field(default_factory=dict)  # large files, by their hash
    requests: list = field(default_factory=list)
    cuts: str | None = None  # it hangs up half way through a request whose path holds this


@contextmanager
def serve_hub():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            hub.requests.append(self.path)
            length = int(self.headers.get("Content-Length", 0))
            if hub.cuts and hub.cuts in self.path:
                self.rfile.read(length // 2)
                return
            body = self.rfile.read(length)
            is_known = self.headers.get("Authorization") == f"Bearer {hub.token}"
            is_signed = self.path.startswith("/objects/")  # as a storage service's address is
            status, answer = (
                _route(hub, self.path, body) if is_known or is_signed else (401, {"error": "Invalid token"})
            )
            encoded = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(encoded)))
            if status == 404:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            self.wfile.write(encoded)

        do_GET = do_POST = do_PUT = answer

        def log_message(self, *_):
            pass

    with listening(Handler) as hub.address:
        yield hub


def _route(hub, path, body):
    if path == "/api/repos/create":
        return _create(hub, json.loads(body))
    if path == "/api/validate-yaml":
        return 200, {}
    if path.endswith("/objects/batch"):
        upload = {"upload": {"href": f"{hub.address}/objects/new"}}
        objects = json.loads(body)["objects"]
        return 200, {
            "objects": [
                each | ({} if each["oid"] in hub.objects else {"actions": upload}) for each in objects
            ]
        }
    if path == "/objects/new":
        hub.objects[hashlib.sha256(body).hexdigest()] = body
        return 200, {}

    name, action = re.match(r"/api/([^/]+/[^/]+/[^/?]+)/?(\w*)", path).groups()
    if not (repository := hub.repositories.get(name)):
        return 404, {"error": "Repository not found"}
    if action == "preupload":
        modes = {
            each["path"]: "lfs" if each["path"].endswith(_LARGE) else "regular"
            for each in json.loads(body)["files"]
        }
        return 200, {
            "files": [
                {"path": file, "uploadMode": mode, "shouldIgnore": False} for file, mode in modes.items()
            ]
        }
    if action == "commit":
        _commit(hub, repository, map(json.loads, body.splitlines()))
        return 200, {"commitUrl": f"{_address(hub, name)}/commit/{'a' * 40}", "commitOid": "a" * 40}
    siblings = [{"rfilename": file} for file in repository.files]
    return 200, {"id": name.partition("/")[2], "private": repository.private, "siblings": siblings}


def _create(hub, asked):
    name = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
    if name in hub.repositories:
        return 409, {"error": "You already created this repo", "url": _address(hub, name)}
    repository = hub.repositories[name] = Repository(asked.get("visibility") == "private", asked.get("sdk"))
    if repository.sdk:
        repository.files["README.md"] = b"A new Space has a card."
    return 200, {"url": _address(hub, name)}


def _commit(hub, repository, operations):
    for operation in operations:
        kind, value = operation["key"], operation["value"]
        if kind == "file":
            repository.files[value["path"]] = base64.b64decode(value["content"])
        elif kind == "lfsFile":
            repository.files[value["path"]] = hub.objects[value["oid"]]
        elif kind == "deletedFile":
            del repository.files[value["path"]]
    repository.commits += 1


def _address(hub, name):
    return f"{hub.address}/{name.removeprefix('models/')}"
