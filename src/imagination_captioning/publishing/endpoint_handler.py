"""The handler of Hugging Face's Inference Endpoints. An exported captioner has it as handler.py."""

import base64
from typing import Any

from transformers import pipeline

_DECIMALS = ("threshold", "guidance", "timeout")


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        self.pipeline = pipeline("imagination-captioning", model=path, trust_remote_code=True)  # type: ignore[call-overload]

    def __call__(self, data: dict[str, Any]) -> Any:
        """Answer {"inputs": an image or a list of them, "parameters": {...}} with the pipeline's result.

        An image is the body of an image/* request, base64, a data: URL or an http(s) URL.
        """
        inputs, parameters = data.get("inputs"), dict(data.get("parameters") or {})
        # The pipeline also takes paths, but a caller has no business with the server's files.
        if isinstance(parameters.get("likenesses"), str):
            raise ValueError("likenesses can only be true or false here.")
        for name in _DECIMALS:  # in a query string, only whole numbers and booleans arrive as such
            if isinstance(parameters.get(name), str):
                parameters[name] = float(parameters[name])
        images = [_image(each) for each in inputs] if isinstance(inputs, list) else _image(inputs)
        return self.pipeline(images, **parameters)


def _image(given: Any) -> Any:
    if isinstance(given, bytes | bytearray) or hasattr(given, "getpixel"):
        return given
    if not isinstance(given, str):
        raise ValueError(f"inputs should be an image, or a list of images, not {given!r:.40}.")
    if given.startswith(("http://", "https://")):
        return given
    try:
        return base64.b64decode("".join(given.rpartition(",")[2].split()) + "==")
    except ValueError:
        raise ValueError(f"inputs should be base64 or an http(s) URL, not {given!r:.40}.") from None
