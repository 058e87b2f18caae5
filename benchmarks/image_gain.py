"""Measure how much of the image's gain in validation loss each captioner keeps, against a reference.

python benchmarks/image_gain.py open:DIR REFERENCE CAPTIONER [CAPTIONER ...]

The gain is how far a captioner's loss is below the reference's loss with the average image in place of each
real one. To compare encoders, train all the captioners on the same data, with the same settings.
"""

import sys

import torch

from imagination_captioning.backbones.progress import untracked
from imagination_captioning.features.captioner_features import CaptionerFeatures
from imagination_captioning.loading import load_captioner
from imagination_captioning.training.captioner_pool import gather_pool
from imagination_captioning.training.captioner_settings import CaptionerSettings


@torch.inference_mode()
def loss(name, examples, blind=False):
    """Return the mean of the two decoders' losses per token, as training's validation does."""
    model = load_captioner(name, "cpu", "float32")
    encoded = CaptionerFeatures(model, None, "cpu", untracked)
    encoded.trunk.encode_images(example.image for example in examples)
    sums, counts = torch.zeros(2), torch.zeros(2)
    for example in examples:
        captions = model.decoders.tokenize(example.captions)
        features = model.average_picture if blind else encoded.features(example.image)
        decoders, targets = torch.tensor([(own, token) for own, tokens in captions for token in tokens]).T
        logits = model.decoders.read(features[None], [captions])
        sums.index_add_(0, decoders, torch.nn.functional.cross_entropy(logits, targets, reduction="none"))
        counts += decoders.bincount(minlength=2)
    return float((sums / counts).mean())


def main(data, reference, *others):
    examples = gather_pool(CaptionerSettings(data=(data,))).validation
    blind, seeing = loss(reference, examples, blind=True), loss(reference, examples)
    print(f"{len(examples)} images. {reference}: {seeing:.3f}, and {blind:.3f} with the average image")
    for name in others:
        own = loss(name, examples)
        print(f"{name}: {own:.3f}, which keeps {(blind - own) / (blind - seeing):.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
