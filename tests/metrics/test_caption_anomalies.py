from imagination_captioning.metrics.caption_anomalies import caption_anomalies


def test_rates_flags_and_repairs():
    result = caption_anomalies(["A  dog runs.", "a cat and a cat", "a bus . . .", "two cats and"])
    assert result["flags"] == [[], ["stutter"], ["never_ending"], ["unfinished"]]
    assert result["repaired"] == ["A  dog runs.", "a cat", "a bus .", "two cats"]
    assert result["stutter_rate"] == result["never_ending_rate"] == result["unfinished_rate"] == 0.25
    assert result["anomaly_rate"] == 0.75
    assert (result["max_length"], result["max_length_rate"]) == (5, 0.5)


def test_a_decoder_that_loops_until_its_limit_is_flagged():
    result = caption_anomalies([("a man in a suit and tie " * 5)[:-8], "A man in a suit."])
    assert "never_ending" in result["flags"][0]
    assert result["repaired"] == ["a man in a suit and tie", "A man in a suit."]


def test_an_empty_caption_is_unfinished():
    assert caption_anomalies(["", "."])["flags"] == [["unfinished"]] * 2
