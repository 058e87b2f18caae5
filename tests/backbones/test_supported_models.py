"""A backbone that the code cannot run as it was trained is refused by name."""

import json
import shutil

import pytest
import transformers
from commands import error_of
from damage import edit_config
from tiny_backbones import CHAT_TEMPLATE
from transformers import AutoModel

from imagination_captioning.backbones.backbone import Backbone
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.backbones.trunk import load_trunk

OTHER_TEMPLATE = CHAT_TEMPLATE.replace("<|im_start|>", "<|begin_of_text|>")


def with_template(trunk, folder, template, file="chat_template.jinja"):
    shutil.copytree(trunk.name, folder)
    path = folder / file
    stored = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(stored | {"chat_template": template}) if path.suffix == ".json" else template)
    return str(folder)


def test_naflex_is_refused(tiny_siglip, tmp_path):
    shutil.copytree(tiny_siglip.name, tmp_path, dirs_exist_ok=True)
    transformers.Siglip2Config().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="siglip2 model, not CLIP or SigLIP at a fixed resolution"):
        DualEncoder.load(Backbone(str(tmp_path)))


def test_a_trunk_must_be_an_idefics3(tiny_clip):
    with pytest.raises(ValueError, match="clip model, not an Idefics3"):
        load_trunk(tiny_clip)


@pytest.mark.parametrize("file", ["chat_template.jinja", "chat_template.json", "tokenizer_config.json"])
def test_only_a_trunk_with_smolvlms_chat_format_is_prompted(tiny_checkpoint, tiny_trunk, tmp_path, file):
    same = with_template(tiny_trunk, tmp_path / "same", CHAT_TEMPLATE, file)
    assert AutoModel.from_pretrained(tiny_checkpoint, trunk=same).config.trunk == same
    other = with_template(tiny_trunk, tmp_path / "other", OTHER_TEMPLATE, file)
    with pytest.raises(ValueError, match="other: its chat format is not SmolVLM's"):
        AutoModel.from_pretrained(tiny_checkpoint, trunk=other)


def test_another_chat_format_is_not_trained_on_but_what_was_still_opens(
    tiny_trunk, tiny_captioner, colours, tmp_path
):
    other = with_template(tiny_trunk, tmp_path / "other", OTHER_TEMPLATE)
    command = "train", "captioner", "--data", f"custom:{colours}", "-o", tmp_path / "out", "--trunk", other
    assert "its chat format is not SmolVLM's" in error_of(*command)
    edit_config(shutil.copytree(tiny_captioner, tmp_path / "trained"), trunk=other)
    assert AutoModel.from_pretrained(tmp_path / "trained").config.trunk == other
