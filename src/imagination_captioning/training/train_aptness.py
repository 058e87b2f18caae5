"""Train an aptness judge: read the grades, gather the evidence from the bank, and run the training loop."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..backbones.backbone import MINILM, SIGLIP, backbone_named
from ..backbones.batches import batched
from ..backbones.progress import Track, untracked
from ..backbones.sentence_encoder import SentenceEncoder
from ..features.scorer_features import CAPTIONS_AT_ONCE, ScorerFeatures
from ..likenesses.bank import TABLE_FILE, VECTORS_FILE, Bank
from ..likenesses.embedders import Embedders, in_batches
from ..likenesses.search import Search
from ..likenesses.table import read_likenesses
from ..presets import DEFAULT_PRESET, preset
from ..scoring.aptness.configuration import AptnessConfig
from ..scoring.aptness.network import AptnessNetwork
from .aptness.examples import Examples, graded_images, hold_out
from .aptness.landmarks import find_landmarks
from .aptness.settings import AptnessSettings
from .aptness.task import AptnessTask
from .loop import Figures, Loop
from .ranks import encode_on_ranks, start_accelerator
from .run_folder import RunFolder

__all__ = ["AptnessSettings", "train_aptness"]


def train_aptness(
    settings: AptnessSettings,
    *,
    overwrite: bool = False,
    track: Track = untracked,
    on_validation: Callable[[Figures], None] = lambda figures: None,
) -> list[Figures]:
    """Train, save the best checkpoint, its bank and its card, and return the validation history.

    Repeating the call resumes an interrupted run, and changes nothing in a finished one.
    """
    output = settings.output_folder()
    folder = RunFolder(output, {"model": "aptness judge", **settings.essentials()}, overwrite=overwrite)
    accelerator = start_accelerator(output, settings.report_to, cpu=settings.cpu)
    images = graded_images(settings)

    dual, sentence = (
        backbone_named(settings.dual_encoder, SIGLIP),
        backbone_named(settings.sentence_encoder, MINILM),
    )
    features = ScorerFeatures(dual, settings.cache_folder(), str(accelerator.device), track, settings.dtype)
    encode_on_ranks(features, [image.path for image in images], accelerator)
    training, validation = hold_out([image for image in images if image.path in features.keys])
    if not training:
        raise ValueError(f"{', '.join(settings.data)}: too few of the graded images could be read.")
    images = training + validation
    embeddings = {image.path: features.images([image.path])[0].cpu().float() for image in images}

    embed = Embedders(_through_the_cache(features), in_batches(SentenceEncoder.load(sentence)))
    bank = _bank(settings, embed, has_default_backbones=(dual, sentence) == (SIGLIP, MINILM))
    grades = ((image.path, list(map(repr, zip(image.claims, image.grades, strict=True)))) for image in images)
    folder.add_to_identity(data=f"{features.digest(grades)}-{bank.digest}")
    if history := folder.finished_history():
        return history
    subjects = {claim.subject for image in images for claim in image.claims}
    features.encode_captions(sorted(subjects - set(bank.subjects)))

    landmarks = find_landmarks(
        torch.stack([embeddings[image.path] for image in training]), AptnessConfig.landmarks
    )
    search = Search(bank, landmarks)
    learnt, held_out = (Examples.gather(each, embeddings, search, track) for each in (training, validation))
    sentence = sentence.pinned()
    config = AptnessConfig(
        dual_encoder=features.backbone.name,
        dual_encoder_revision=features.backbone.revision,
        sentence_encoder=sentence.name,
        sentence_encoder_revision=sentence.revision,
        landmarks=len(landmarks),
        width=landmarks.shape[1],
        meaning_width=len(bank.meanings.mean),
        hidden_size=settings.hidden_size,
        dropout=settings.dropout,
    )
    torch.manual_seed(settings.seed)
    network = AptnessNetwork(config)
    network.initialise(landmarks, learnt.evidence)
    task = AptnessTask(network, bank, learnt, held_out, settings, accelerator)
    return Loop(task, settings, accelerator, folder, track, on_validation).run()


def _bank(settings: AptnessSettings, embed: Embedders, *, has_default_backbones: bool) -> Bank:
    shipped = Path(preset(DEFAULT_PRESET))
    table = Path(settings.likenesses).expanduser() if settings.likenesses else shipped / TABLE_FILE
    if has_default_backbones:
        return Bank.load(table, shipped / VECTORS_FILE, embed)
    return Bank.build(read_likenesses(table), embed)


def _through_the_cache(features: ScorerFeatures) -> Callable[[Sequence[str]], Tensor]:
    def embed(texts: Sequence[str]) -> Tensor:
        features.encode_captions(texts)
        parts = batched(texts, CAPTIONS_AT_ONCE)
        return torch.cat([features.captions(part).embedding.cpu().float() for part in parts])

    return embed
