import json
from collections import defaultdict

import pytest


@pytest.fixture(scope="session")
def machine_results(shared_data):
    """Gives a real captioner's COCO results."""
    return lambda name: json.loads((shared_data / f"machine/{name}_val2014.json").read_bytes())


@pytest.fixture(scope="session")
def on_coco(shared_data, machine_results):
    """Gives a real captioner's captions of the first images of val2017, and their references."""
    references = defaultdict(list)
    for row in json.loads((shared_data / "coco/annotations/captions_val2017.json").read_bytes())[
        "annotations"
    ]:
        references[row["image_id"]].append(row["caption"])

    def captions_and_references(name, images):
        rows = [row for row in machine_results(name) if row["image_id"] in references][:images]
        return [row["caption"] for row in rows], [references[row["image_id"]] for row in rows]

    return captions_and_references


@pytest.fixture(scope="session")
def tiny_parser(tmp_path_factory):
    """The folder of a spaCy pipeline that labels words from a list, so that counts are known in advance."""
    parser = pytest.importorskip("spacy").blank("en")
    ruler = parser.add_pipe("attribute_ruler")
    ruler.add([[{}]], {"TAG": "NN", "DEP": "dep"})
    ruler.add([[{"LOWER": {"IN": ["a", "the"]}}]], {"TAG": "DT", "DEP": "det"})
    ruler.add([[{"LOWER": {"IN": ["sits", "runs", "looks"]}}]], {"TAG": "VBZ", "DEP": "ROOT"})
    ruler.add([[{"LOWER": "and"}]], {"TAG": "CC", "DEP": "cc"})
    folder = tmp_path_factory.mktemp("tiny_parser")
    parser.to_disk(folder)
    return folder
