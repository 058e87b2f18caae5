import pytest
from browser import chromium
from playwright.sync_api import expect

from imagination_captioning.demo import app
from imagination_captioning.metrics.cscorer import Scorer


@pytest.fixture(scope="session", autouse=True)
def own_uploads(tmp_path_factory):
    """An app that stops deletes its uploads, which the other worker's app may be reading."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        yield


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def demo(tiny_checkpoint, tiny_scorer):
    """The address of the demo on the tiny models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app, "Scorer", lambda *_: Scorer(tiny_scorer))
        blocks = app.build_app(tiny_checkpoint, "cpu", "float32")
    yield app.serve(blocks, server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)
    blocks.close()
