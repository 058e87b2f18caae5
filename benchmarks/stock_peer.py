"""The speed benchmarks' baseline: the same jobs in stock transformers, as a user would write them."""

import torch
from PIL import Image
from transformers import AutoModel, AutoModelForImageTextToText, AutoProcessor, PreTrainedTokenizerFast
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from imagination_captioning import ImaginationConfig
from imagination_captioning.backbones.backbone import SIGLIP, SMOLVLM, quiet_loading

STYLES = ("literal", "imaginative")


class StockScorer:
    def __init__(self, device, dtype):
        folder = SIGLIP.fetch()
        with quiet_loading():
            self.model = AutoModel.from_pretrained(folder, dtype=dtype).to(device)
            self.tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
            self.processor = AutoImageProcessor.from_pretrained(folder, backend="pil")

    @torch.inference_mode()
    def __call__(self, images, texts):
        """Return the cosine similarity of each image-text pair, computed in one batch."""
        tokens = self.tokenizer(texts, padding="max_length", truncation=True, max_length=64)
        pixels = self.processor(images, return_tensors="pt")["pixel_values"]
        output = self.model(
            input_ids=torch.tensor(tokens["input_ids"], device=self.model.device),
            pixel_values=pixels.to(self.model.device, self.model.dtype),
        )
        return (output.image_embeds * output.text_embeds).sum(-1).tolist()


class StockCaptioner:
    def __init__(self, device, dtype):
        folder = SMOLVLM.fetch()
        with quiet_loading():
            self.model = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).to(device)
            # Use one tile, and skip the processor's default intermediate resize to 2,048 pixels.
            self.processor = AutoProcessor.from_pretrained(
                folder, do_image_splitting=False, size={"longest_edge": 512}
            )
        self.scorer = StockScorer(device, dtype)

    def lengths(self, results):
        """Return the token count of our longest caption in each style, since a batch runs until that ends."""
        encode = self.processor.tokenizer.encode
        return {
            style: max(len(encode(f" {best[style]}", add_special_tokens=False)) for best, *_ in results)
            for style in STYLES
        }

    def __call__(self, paths, lengths):
        images = [open_image(path) for path in paths]
        literal, similes = (self._generate(images, style, lengths[style]) for style in STYLES)
        return list(zip(literal, similes, self.scorer(images, similes), strict=True))

    @torch.inference_mode()
    def _generate(self, images, style, tokens):
        asked = [{"type": "image"}, {"type": "text", "text": getattr(ImaginationConfig(), f"{style}_prompt")}]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": asked}], add_generation_prompt=True
        )
        inputs = self.processor(
            text=[chat] * len(images), images=[[image] for image in images], return_tensors="pt"
        ).to(self.model.device, self.model.dtype)
        written = self.model.generate(**inputs, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
        return self.processor.batch_decode(written[:, -tokens:], skip_special_tokens=True)


def open_image(path):
    with Image.open(path) as image:
        return image.convert("RGB")
