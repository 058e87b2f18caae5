"""The decoder classes, keyed by the `decoder_kind` in config.json."""

from .adapted import AdaptedDecoders
from .base import Decoders
from .paper.decoders import PaperDecoders
from .prompted import PromptedDecoders

DECODER_KINDS: dict[str, type[Decoders]] = {
    kind.KIND: kind for kind in (PromptedDecoders, AdaptedDecoders, PaperDecoders)
}
