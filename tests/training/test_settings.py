import pytest

from imagination_captioning.training.scorer_settings import ScorerSettings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "data: sample\nlearning_rate: 3e-4\nepochs: 2\n"),
        ("a.yml", "\ufeffData: [sample]\r\nLearning-Rate: 0.0003\r\n\r\nEPOCHS: '2'\r\n"),
        ("a.json", '{\n\t"data": ["sample"],\n\t"learning_rate": 3e-4,\n\t"epochs": 2\n}'),
        ("a.TOML", 'data = "sample"\nlearning-rate = 3e-4\nepochs = 2\n'),
    ],
)
def test_every_spelling_of_a_config_file_means_the_same(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert ScorerSettings.resolve(tmp_path / name) == ScorerSettings(learning_rate=3e-4, epochs=2)


def test_a_flag_beats_the_file_which_beats_the_recipe(tmp_path):
    (tmp_path / "a.yaml").write_text("recipe: paper\nbatch_size: 7\nepochs: 2")
    settings = ScorerSettings.resolve(tmp_path / "a.yaml", epochs=3, batch_size=None)
    assert (settings.epochs, settings.batch_size, settings.hidden_size) == (3, 7, 3072)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch: 3", "no setting named epoch. Did you mean epochs?"),
        ("epochs: 2.5", "epochs should be a whole number"),
        ("epochs: yes", "epochs should be a whole number"),
        ("residual: 3", "residual should be true or false"),
        ("- epochs", "expected settings by name"),
        ("epochs: [", "not a valid config file"),
        ("seed: !!python/name:os.getcwd", "not a valid config file"),
    ],
)
def test_a_bad_config_file_is_named_with_the_cause(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"a\.yaml: .*{message}"):
        ScorerSettings.resolve(tmp_path / "a.yaml")
