"""The same captions give the same audit in every shape, and no damage gives more than one line of error."""

import json

import pytest
from caption_shapes import SHAPES, SIDECAR_SHAPES, write
from hypothesis import given, settings
from hypothesis import strategies as st

from imagination_captioning.files.caption_reading import Use, read_captions
from imagination_captioning.reports.audit import audit

WORDS = ["the", "dog", "café", "man's", '"Stop"', "red,", "and", "sits;", "2", "[sic]", "like a", "sun."]
CAPTION = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(
    lambda words: " ".join(["A big", *words])
)
ALL_SHAPES = SHAPES | SIDECAR_SHAPES


@st.composite
def studies(draw):
    """A system's caption and people's references for each of a few images."""
    names = [f"photo_{number}.png" for number in range(draw(st.integers(2, 4)))]
    return [{name: draw(st.lists(CAPTION, min_size=1, max_size=most)) for name in names} for most in (1, 3)]


def figures(result):
    """An audit without what describes its files."""
    (system,) = result["systems"]
    flagged = [entry | {"picture": None} for entry in system["flagged"]]
    kept = {key: system[key] for key in ("captions", "matched", "diversity", "caption_anomalies", "compared")}
    return kept | {"flagged": flagged, "human": result["human"], "training": result["training_captions"]}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("shape", ALL_SHAPES)
@settings(max_examples=5)
@given(study=studies())
def test_every_shape_gives_the_audit_of_a_clean_table(shape, study, tmp_path_factory):
    def audit_of(system_shape, reference_shape):
        folder = tmp_path_factory.mktemp("shapes")
        system = write(folder / "system" / system_shape, ALL_SHAPES[system_shape](study[0]))
        people = write(folder / "people" / reference_shape, SHAPES[reference_shape](study[1]))
        return figures(audit(system, people, syntax=False))

    clean = audit_of("plain.csv", "plain.csv")
    assert audit_of(shape, "plain.csv") == clean
    if shape in SHAPES:
        assert audit_of("plain.csv", shape) == clean


GROUPS = {"a.png": ["A dog, asleep", "A café"], "b.png": ["A cat"]}
FILES = {name: content for name, shape in SHAPES.items() if not isinstance(content := shape(GROUPS), dict)}
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["a dog", "a.png", "", "['a', 'b']"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["image", "caption", "images", "annotations", "result", "data", "columns", "0"]),
            inner,
        )
    ),
    max_leaves=12,
)


@st.composite
def damaged_files(draw):
    name = draw(st.sampled_from(sorted(FILES)))
    data = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    start = draw(st.integers(0, len(data)))
    return name, data[:start] + draw(st.binary(max_size=4)) + data[start + draw(st.integers(0, 40)) :]


@settings(max_examples=400)
@given(
    file=damaged_files() | JSON.map(lambda content: ("a.json", json.dumps(content))), use=st.sampled_from(Use)
)
def test_any_input_gives_captions_or_one_line_that_names_it(file, use, tmp_path_factory):
    path = write(tmp_path_factory.getbasetemp() / "any" / file[0], file[1])
    try:
        captions = read_captions(path, use=use).captions
    except ValueError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
    else:
        assert all(isinstance(caption.text, str) for caption in captions)
        assert captions
