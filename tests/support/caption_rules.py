"""What must hold of every caption that we write, whatever the model."""

from imagination_captioning.text.anomalies import find_anomalies
from imagination_captioning.text.similes import is_imaginative, split_simile


def assert_sound(text, imaginative):
    assert not find_anomalies(text), text
    assert text.endswith("."), text
    assert is_imaginative(text) == imaginative, text


def assert_sound_result(result):
    assert_sound(result["literal"], imaginative=False)
    assert_sound(result["imaginative"], imaginative=True)
    assert result["simile"] == split_simile(result["imaginative"])._asdict(), result
    assert 0 <= result["score"] <= 1, result
    assert result["generated_text"] == result[result["style"]], result
