import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.likenesses import table
from imagination_captioning.likenesses.table import Likeness, read_likenesses, write_likenesses
from imagination_captioning.text.noun_phrases import is_plural

EXPECTED = [
    Likeness("poodle's coat", False, "lamb's wool", "white and curly"),
    Likeness("poodle's coat", False, "a cloud"),
    Likeness("cupcakes on a tray", True, "a flock of sheep", "fluffy"),
]
SAME_TABLE = {
    "clean.tsv": "subject\tplural\tcomparisons\npoodle's coat\tno\tlamb's wool (white and curly); a cloud\n"
    "cupcakes on a tray\tyes\ta flock of sheep (fluffy)\n",
    "excel.csv": "\ufeffOur likenesses;;\r\n;;\r\nSubject;Looks Like;Reason\r\n"
    "The poodle's coat;lamb's wool;Both are white and curly.\r\n;;\r\npoodle's  coat;A cloud.;\r\n"
    "cupcakes on a tray;a flock of sheep;fluffy\r\n",
    "rows.jsonl": """{"subject": "poodle's coat", "comparisons": "lamb's wool (white and curly); a cloud;"}
{"subject": "cupcakes on a tray", "plural": true, "comparison": "a flock of sheep", "quality": "fluffy"}
""",
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(lay_out, name):
    assert read_likenesses(lay_out({name: SAME_TABLE[name]}) / name) == EXPECTED


def test_a_likeness_is_worded_as_a_simile_with_a_reason():
    assert [(each.simile, each.reason) for each in EXPECTED] == [
        ("The poodle's coat looks like lamb's wool.", "Both are white and curly."),
        ("The poodle's coat looks like a cloud.", None),
        ("The cupcakes on a tray look like a flock of sheep.", "Both are fluffy."),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject,comparisons\n", "no likenesses below its header"),
        ("image,caption\na.jpg,A cat.\n", "no column named subject"),
        ("subject,comparisons\ncat,\n", "line 2: the comparison is empty"),
        ("subject,comparisons\n,wool\n", "line 2: the subject is empty"),
        ("subject,comparisons\ncat looks like wool,wool\n", "already a simile"),
        ("subject,comparisons,plural\ncat,wool,maybe\n", "plural should be yes or no"),
        (f"subject,comparisons\ncat,{'wool ' * 50}\n", "at most 200 characters"),
    ],
)
def test_a_bad_table_is_refused_with_its_name_and_the_cause(lay_out, text, cause):
    with pytest.raises(ValueError, match=f"own.csv.*{cause}"):
        read_likenesses(lay_out({"own.csv": text}) / "own.csv")


def test_a_table_past_the_limit_is_refused(lay_out, monkeypatch):
    monkeypatch.setattr(table, "MAX_TABLE_BYTES", 10)
    with pytest.raises(ValueError, match="may have at most"):
        read_likenesses(lay_out(SAME_TABLE) / "clean.tsv")


phrases = st.lists(
    st.sampled_from(["cat's", "wool", '"red"', "café", "tall,", "Rome"]), min_size=1, max_size=3
).map(" ".join)
likenesses = st.builds(
    Likeness, phrases, st.booleans(), phrases, phrases | st.just(""), st.sampled_from(["", "met/1"])
)


@given(st.lists(likenesses, min_size=1, max_size=6))
def test_what_is_written_is_read_back(tmp_path_factory, written):
    path = tmp_path_factory.getbasetemp() / "round-trip.tsv"
    write_likenesses(path, written)
    assert read_likenesses(path) == written


@pytest.mark.parametrize(
    ("subject", "plural"),
    [
        ("piano's keys", True),
        ("row of keys", False),
        ("children on a bench", True),
        ("shark's teeth", True),
        ("wine glass", False),
        ("cactus", False),
        ("black and white cows", True),
    ],
)
def test_the_number_of_a_subject_is_that_of_its_head_noun(subject, plural):
    assert is_plural(subject) == plural
