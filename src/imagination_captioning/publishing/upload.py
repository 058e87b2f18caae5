"""Upload an export as one commit, so that a repository never contains a partial export."""

import warnings
from http import HTTPStatus
from typing import Any, NamedTuple

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

from ..pictures.http_client import httpx
from ..version import __version__
from .folders import CARD, PLACEHOLDER, Export, outdated

_REFUSED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class Repository(NamedTuple):
    id: str
    kind: str  # "model", "dataset" or "space"
    public: bool = False


def check_repository_id(name: str) -> None:
    if "/" not in name:
        raise ValueError(f"--push takes OWNER/NAME, not {name!r}.")
    validate_repo_id(name)


def push(export: Export, repository: Repository, *, overwrite: bool) -> str:
    """Upload to a new or empty repository, or with `overwrite` to any, and return the repository's URL."""
    api = HfApi()
    sources: dict[str, Any] = {file: export.folder / file for file in export.files}
    sources[CARD] = sources[CARD].read_bytes().replace(PLACEHOLDER.encode(), repository.id.encode())
    try:
        present = _prepare(api, repository, overwrite)
        commit = api.create_commit(
            repository.id,
            [
                *(CommitOperationAdd(file, source) for file, source in sources.items()),
                *map(CommitOperationDelete, outdated(present, export.files)),
            ],
            commit_message=f"Export from imagination-captioning {__version__}",
            repo_type=repository.kind,
        )
    except (httpx.HTTPError, ConnectionError, RuntimeError) as error:  # RuntimeError: a large file failed
        cause = _cause(error, repository.kind)
        raise OSError(f"{repository.id}: {cause} The export is whole in {export.folder}.") from error
    return commit.commit_url.partition("/commit/")[0]


def _prepare(api: HfApi, repository: Repository, overwrite: bool) -> list[str]:
    """Create the repository, or check that the existing one may be written to. Return its files."""
    is_space = repository.kind == "space"
    try:
        api.create_repo(
            repository.id,
            repo_type=repository.kind,
            private=not repository.public,
            space_sdk="gradio" if is_space else None,
        )
    except HfHubHTTPError as refusal:
        # A token that cannot create repositories may still be able to write to this one.
        if not api.repo_exists(repository.id, repo_type=repository.kind):
            raise refusal
    else:
        return []

    info: Any = api.repo_info(repository.id, repo_type=repository.kind)
    present = [file.rfilename for file in info.siblings or []]
    if not info.private and not repository.public:
        raise PermissionError(f"{repository.id} exists, and is public. Pass --public to push to it.")
    # The Hub creates these files in every new repository, so it still counts as empty.
    if not overwrite and set(present) - {".gitattributes", CARD if is_space else None}:
        raise FileExistsError(f"{repository.id} exists, with files in it. Pass --overwrite to replace them.")
    if info.private and repository.public:
        warnings.warn(f"{repository.id} stays private, since its history would show too.", stacklevel=1)
    return present


def _cause(error: BaseException, kind: str) -> str:
    while isinstance(error, RuntimeError) and error.__cause__:
        error = error.__cause__
    if not isinstance(error, HfHubHTTPError):
        return f"the upload was cut off ({error}). Run the same command again."
    status = error.response.status_code
    if status in _REFUSED:
        return f"the Hub refused the token ({status}). Log in with one that may write there: hf auth login."
    if status == HTTPStatus.PAYMENT_REQUIRED and kind == "space":
        return (
            f"the Hub creates a Gradio Space only on a paid plan ({status}): PRO, Team or Enterprise. "
            "Push to a Space that you already have, or run app.py yourself."
        )
    return f"the Hub answered {status} ({error.server_message or error.response.reason_phrase})."
