"""Write the `zero-shot` preset. Nothing is trained: its only tensor is the sample images' mean features."""

import torch

from imagination_captioning import ImaginationConfig, ImaginationModel, preset, sample_pictures


def main() -> None:
    model = ImaginationModel(ImaginationConfig(dtype="float32", terms="apache-2.0"))
    pixels = torch.stack([model.prepare(path).trunk for path in sample_pictures()[:10]])
    model.average_picture.copy_(model.image_encoder.encode(pixels).mean(0))
    model.save_pretrained(preset("zero-shot"))


if __name__ == "__main__":
    main()
