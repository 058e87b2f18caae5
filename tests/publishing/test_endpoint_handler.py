"""The contract of Inference Endpoints: `EndpointHandler(folder)(request)` returns something for JSON."""

import base64
import json

import pytest
from loopback import serve
from PIL import Image

from imagination_captioning import sample_pictures
from imagination_captioning.publishing import endpoint_handler

CAT = sample_pictures()[3]
ENCODED = base64.b64encode(CAT.read_bytes()).decode()


@pytest.fixture(scope="module")
def handler(tiny_checkpoint):
    return endpoint_handler.EndpointHandler(str(tiny_checkpoint))


def test_it_takes_an_image_in_each_form_that_a_request_has(handler):
    expected = handler.pipeline(CAT)
    with serve(CAT.parent) as (address, _):
        for inputs in (
            Image.open(CAT),
            ENCODED,
            f"data:image/jpeg;base64,{ENCODED}",
            f"{address}/{CAT.name}",
        ):
            assert json.loads(json.dumps(handler({"inputs": inputs}))) == expected


def test_it_takes_a_list_and_the_pipelines_parameters_also_from_a_query_string(handler):
    request = {"inputs": [ENCODED], "parameters": {"num_return_sequences": 2, "threshold": "0.0"}}
    assert handler(request) == handler.pipeline([CAT], num_return_sequences=2, threshold=0)


@pytest.mark.parametrize(
    "body",
    [
        {"inputs": str(CAT)},
        {"inputs": {"path": str(CAT)}},
        {"inputs": ENCODED, "parameters": {"likenesses": "a.csv"}},
    ],
)
def test_it_reads_no_file_of_the_servers(body, handler):
    with pytest.raises(ValueError, match=r"base64|should be an image|not a picture|true or false"):
        handler(body)
