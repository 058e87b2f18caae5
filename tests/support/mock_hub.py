"""A Hub on loopback, with the routes by which huggingface_hub creates, fills and downloads a repository."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

from card_rules import card_errors
from loopback import listening

_LARGE = (".safetensors", ".parquet", ".whl")


@dataclass
class File:
    content: bytes
    commit: str


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    files: dict = field(default_factory=lambda: {".gitattributes": b""})
    history: dict = field(default_factory=dict)  # each commit's files, by its hash

    @property
    def commits(self):
        return len(self.history)

    def commit(self):
        sha = f"{self.commits + 1:040x}"
        self.history[sha] = dict(self.files)
        return sha

    def resolve(self, revision):
        if revision in ("", "main"):
            return f"{self.commits:040x}"
        return revision if revision in self.history else None


@dataclass
class Hub:
    address: str = ""
    token: str = "hf_mock"
    repositories: dict = field(default_factory=dict)  # by "models/OWNER/NAME"
    objects: dict = field(default_factory=dict)  # large files, by their hash
    requests: list = field(default_factory=list)
    cuts: str | None = None  # it hangs up half way through a request whose path holds this
    has_paid_plan: bool = True

    def publish(self, name, folder):
        """Commit a folder's files to a model's repository, and return the commit's hash."""
        repository = self.repositories.setdefault(f"models/{name}", Repository(private=False))
        repository.files = {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}
        return repository.commit()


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
                _route(hub, urlsplit(self.path).path, body)
                if is_known or is_signed
                else (401, {"error": "Invalid token"})
            )
            is_file = isinstance(answer, File)
            encoded = answer.content if is_file else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(encoded)))
            if status == 404:
                self.send_header("X-Error-Code", answer["code"])
            if is_file:
                self.send_header("X-Repo-Commit", answer.commit)
                self.send_header("ETag", _blob_id(encoded))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else encoded)

        do_HEAD = do_GET = do_POST = do_PUT = answer

        def log_message(self, *_):
            pass

    with listening(Handler) as hub.address:
        yield hub


def _route(hub, path, body):
    if path == "/api/repos/create":
        return _create(hub, json.loads(body))
    if path == "/api/validate-yaml":
        asked = json.loads(body)
        errors = [{"message": each} for each in card_errors(asked["content"], asked["repoType"])]
        return 400 if errors else 200, {"errors": errors}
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

    name, action, revision, file = re.fullmatch(
        r"/(?:api/)?((?:models/|datasets/|spaces/)?[^/]+/[^/]+)/?(\w*)/?([^/]*)/?(.*)", path
    ).groups()
    name = f"models/{name}" if action == "resolve" else name
    if not (repository := hub.repositories.get(name)):
        return 404, {"error": "Repository not found", "code": "RepoNotFound"}
    if not (sha := repository.resolve(revision)):
        return 404, {"error": "Revision not found", "code": "RevisionNotFound"}
    if action == "resolve":
        if file not in repository.history[sha]:
            return 404, {"error": "Entry not found", "code": "EntryNotFound"}
        return 200, File(repository.history[sha][file], sha)
    if action == "tree":
        return 200, [
            {"type": "file", "path": file, "size": len(content), "oid": _blob_id(content)}
            for file, content in repository.history[sha].items()
        ]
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
        sha = _commit(hub, repository, map(json.loads, body.splitlines()))
        return 200, {"commitUrl": f"{_address(hub, name)}/commit/{sha}", "commitOid": sha}
    siblings = [{"rfilename": file} for file in repository.files]
    return 200, {
        "id": name.partition("/")[2],
        "sha": sha,
        "private": repository.private,
        "siblings": siblings,
    }


def _create(hub, asked):
    name = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
    if asked.get("sdk") == "gradio" and not hub.has_paid_plan:
        return 402, {"error": "Payment required"}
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
    return repository.commit()


def _blob_id(content):
    return hashlib.sha1(content).hexdigest()


def _address(hub, name):
    return f"{hub.address}/{name.removeprefix('models/')}"
