import pytest
import torch
from PIL import Image

from imagination_captioning import ImaginationModel, sample_pictures
from imagination_captioning.backbones.patches import PatchEncoder
from imagination_captioning.backbones.projector import Projector
from imagination_captioning.backbones.trunk import load_trunk


@pytest.mark.parametrize("backbone", ["tiny_siglip", "tiny_clip"])
def test_the_pass_that_gives_the_patches_gives_the_scorers_embedding(backbone, request):
    encoder = PatchEncoder.load(request.getfixturevalue(backbone))
    pixels = torch.stack([encoder.prepare(Image.new("RGB", (40, 30), colour)) for colour in ("red", "blue")])
    patches, embeddings = encoder.encode_and_embed(pixels)
    assert patches.shape == (2, *encoder.shape)
    assert torch.equal(embeddings, encoder.dual_encoder.embed_images(pixels))


@pytest.mark.parametrize(("patch", "token"), [(0, 0), (3, 1), (8, 2), (15, 3)])
def test_a_token_reads_only_the_patches_in_its_own_place(patch, token):
    projector, patches = Projector(patch_width=2, tokens=4, width=1), torch.zeros(1, 16, 2)
    patches[0, patch] = 1
    assert projector.blocks(patches)[0].any(-1).tolist() == [place == token for place in range(4)]


def test_a_trunk_without_vision_layers_keeps_its_language_model_and_its_shape(tiny_trunk):
    whole, bare = load_trunk(tiny_trunk), load_trunk(tiny_trunk, vision_layers=False)
    assert len(whole.image_encoder.vision.encoder.layers) > len(bare.image_encoder.vision.encoder.layers) == 0
    assert bare.image_encoder.shape == whole.image_encoder.shape
    torch.testing.assert_close(bare.language_model.state_dict(), whole.language_model.state_dict())


@pytest.mark.parametrize("style", ["auto", "literal"])
def test_a_captioner_with_a_projector_encodes_each_image_once(tiny_captioner, style):
    model, passes = ImaginationModel.from_pretrained(tiny_captioner, dtype="float32"), []
    (tower,) = (part for part in model.modules() if type(part).__name__.endswith("VisionEmbeddings"))
    tower.register_forward_hook(lambda _, inputs, output: passes.append(len(output)))
    model.caption(map(model.prepare, sample_pictures()[:2]), style=style, num_candidates=1)
    assert passes == [1, 1]
