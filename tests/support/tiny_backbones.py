"""Random backbones of the real architectures, small enough to build in a moment."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from imagination_captioning.backbones.backbone import Backbone

# Few words, and many that invite trouble, so that a random model often tries to stutter or to dangle.
WORDS = (
    "A An Two The a an the and of with in on is are it looks look like as if sink mirror cat dog sky cloud "
    "sheep flower flowers river red large painting , - 's . ! 7"
)
# What a real vocabulary still offers when the rules have refused all of those.
UNUSED_PIECES = [" zebra", "zebra"]
LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
# SmolVLM's format, for one image and one prompt.
CHAT_TEMPLATE = "<|im_start|>User:<image>{{ messages[0].content[1].text }}<end_of_utterance>\nAssistant:"


def has_stock_image_processor():
    """Without torchvision, transformers 5.12 offers only a dummy of Idefics3's. Our models do not use it."""
    return not getattr(transformers.Idefics3ImageProcessorPil, "is_dummy", False)


def make_tokenizer(special_tokens):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=special_tokens,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([f" {WORDS}"], trainer)
    return tokenizer


def save_tiny_trunk(folder):
    markup = ["<|im_start|>", "<fake_token_around_image>", "<global-img>", "<image>", "<end_of_utterance>"]
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=make_tokenizer(markup))
    text = {"model_type": "llama", "vocab_size": len(tokenizer), "num_key_value_heads": 1, "pad_token_id": 0}
    config = transformers.Idefics3Config(
        # Weights this large make attention, and so the image and the positions, matter to the output.
        text_config=LAYERS | text | {"initializer_range": 0.3},
        vision_config=LAYERS | {"image_size": 32, "patch_size": 8, "initializer_range": 0.3},
        image_token_id=markup.index("<image>"),
        pad_token_id=0,
    )
    torch.manual_seed(0)
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Backbone(str(folder))


def save_tiny_dual_encoder(folder, kind):
    tokenizer = make_tokenizer(["<pad>", "</s>"])
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    text = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 256}
    config = transformers.AutoConfig.for_model(
        kind,
        text_config=LAYERS | text | {"pad_token_id": 0, "bos_token_id": None, "eos_token_id": 1},
        vision_config=LAYERS | {"image_size": 16, "patch_size": 8},
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(
        folder
    )
    if kind == "clip":
        transformers.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16).save_pretrained(folder)
    else:
        transformers.SiglipImageProcessorPil(size={"height": 16, "width": 16}).save_pretrained(folder)
    return Backbone(str(folder))


def save_tiny_blip(folder):
    """An `image-text-to-text` model that takes no prompt."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(WORDS.lower().split())]
    tokenizer = transformers.BertTokenizer(vocab={word: place for place, word in enumerate(words)})
    text = {"vocab_size": len(words), "bos_token_id": 2, "sep_token_id": 3, "initializer_range": 0.3}
    config = transformers.BlipConfig(
        text_config=LAYERS | text,
        vision_config=LAYERS | {"image_size": 16, "patch_size": 8, "initializer_range": 0.3},
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    transformers.BlipForConditionalGeneration(config).save_pretrained(folder)
    images = transformers.BlipImageProcessorPil(size={"height": 16, "width": 16})
    transformers.BlipProcessor(images, tokenizer).save_pretrained(folder)
    return str(folder)


def save_tiny_sentence_encoder(folder):
    tokenizer = make_tokenizer(["<pad>"])
    config = transformers.BertConfig(**LAYERS, vocab_size=tokenizer.get_vocab_size(), initializer_range=0.3)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(
        folder
    )
    return Backbone(str(folder))
