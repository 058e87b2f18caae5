"""Rebuild the vectors of a model's bank, after its table of likenesses was edited."""

from pathlib import Path

from ..backbones.devices import best_dtype, usable_device
from ..backbones.dual_encoder import DualEncoder
from ..backbones.progress import Track, untracked
from ..backbones.sentence_encoder import SentenceEncoder
from ..likenesses.bank import TABLE_FILE, Bank
from ..likenesses.embedders import Embedders
from ..likenesses.table import read_likenesses
from ..loading import load_aptness_network
from ..presets import find_scorer


def rebuild_bank(
    model: str, *, fresh: bool = False, device: str | None = None, track: Track = untracked
) -> Bank:
    """Embed the texts that have no vector yet, or all of them if `fresh`, and drop the unused vectors."""
    if not Path(find_scorer(model)).is_dir():
        raise ValueError(f"{model}: not a local folder. Copy it with `imagine export model` first.")
    network, folder = load_aptness_network(model)
    place = usable_device(device)
    embed = Embedders.of(
        DualEncoder.load(network.config.backbone, best_dtype(place)).to(place),
        SentenceEncoder.load(network.config.sentence_backbone).to(place),
        track,
    )
    bank = Bank.build(read_likenesses(folder / TABLE_FILE), embed) if fresh else Bank.in_folder(folder, embed)
    bank.save_vectors(folder)
    return bank
