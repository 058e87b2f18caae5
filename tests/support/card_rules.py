"""What the Hub demands of a card's front matter.

The rules are those of its model and dataset card specifications and of its Spaces configuration reference,
and its limit on `short_description`. Each list has only the values that our cards might use.
"""

import re

from huggingface_hub import RepoCard

_HUB_ID = r"[\w.-]+(/[\w.-]+)?"
_COLOUR = "red|yellow|green|blue|indigo|purple|pink|gray"
_OF_EVERY_CARD = {
    "license": r"apache-2\.0|mit|cc0-1\.0|cc-by(-nc)?-4\.0|other|unknown",
    "license_name": r"[a-z0-9.-]+",
    "license_link": r"LICENSE(\.md)?|https://\S+",
    "language": "[a-z]{2,3}|code|multilingual",
    "tags": ".+",
}
_OF_KIND = {
    "model": {"base_model": _HUB_ID, "datasets": _HUB_ID, "pipeline_tag": "image-to-text|image-text-to-text"},
    "dataset": {"task_categories": "image-to-text|image-text-to-text", "pretty_name": ".+"},
    "space": {
        "emoji": r"[^\x00-\u2000]+",
        "colorFrom": _COLOUR,
        "colorTo": _COLOUR,
        "sdk": "gradio|docker|static",
        "sdk_version": r"\d+\.\d+\.\d+",
        "python_version": r"3\.\d+(\.\d+)?",
        "short_description": ".{1,60}",
        "models": _HUB_ID,
    },
}


def card_errors(text, kind):
    fields, errors = RepoCard(text).data.to_dict(), []
    for name, pattern in (_OF_EVERY_CARD | _OF_KIND[kind]).items():
        values = fields.get(name, [])
        for value in values if isinstance(values, list) else [values]:
            if not (isinstance(value, str) and re.fullmatch(pattern, value)):
                errors.append(f'"{name}" with value "{value}" is not valid')
    if fields.keys() & {"license_name", "license_link"} and fields.get("license") != "other":
        errors.append('"license_name" and "license_link" need "license: other"')
    return errors
