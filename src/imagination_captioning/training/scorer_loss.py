"""CScorer's loss: Tran and Okatani (2022), section 4, with the text-to-image term that their code adds."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from ..scoring.heads import Parts, Readings, agreement

# The order of an example's captions.
REAL, SUBJECT_FAILURE, PREDICATE_FAILURE, GRAMMAR_MISTAKE = range(4)


class Batch(NamedTuple):
    images: Tensor  # [examples, width]
    readings: Readings  # [examples, 4, ...]
    present: Tensor  # [examples, 4]: False where an example lacks that negative sample
    negatives: Tensor  # [examples, examples]: whether one's captions are negatives for the other's image


def scorer_losses(batch: Batch, *, scale: float, gamma: float, has_penalty: bool) -> dict[str, Tensor]:
    """Return four contrastive losses and, if there is a penalty head, its classification loss.

    - subject: each image picks its real caption by subject score, among real captions and subject failures;
    - predicate: the same by predicate score, among real captions and predicate failures;
    - combined: the same by the whole score, among all the batch's captions;
    - picture: each real caption picks its image, by subject score;
    - penalty: binary cross entropy, with target 0 for a real caption and 1 for a grammar mistake.

    Scores lie in [0, 1], and multiplying by `scale` turns them into logits. The paper's scale is 1.
    """
    images, readings, present, negatives = batch
    examples = torch.arange(len(images), device=images.device)
    subject, predicate = (  # [image, example, caption]
        agreement(torch.einsum("pw,ecw->pec", images, half))
        for half in (readings.subject, readings.predicate)
    )
    combined = Parts(subject, predicate, readings.penalty_logit.sigmoid()).raw(gamma)
    competing = (negatives | (examples[:, None] == examples))[..., None] & present

    def logits(scores: Tensor) -> Tensor:
        return (scale * scores).masked_fill(~competing, -torch.inf)

    def pick_caption(scores: Tensor, kinds: list[int]) -> Tensor:
        return cross_entropy(logits(scores)[..., kinds].flatten(1), examples * len(kinds))

    losses = {
        "subject": pick_caption(subject, [REAL, SUBJECT_FAILURE]),
        "predicate": pick_caption(predicate, [REAL, PREDICATE_FAILURE]),
        "combined": pick_caption(combined, [REAL, SUBJECT_FAILURE, PREDICATE_FAILURE, GRAMMAR_MISTAKE]),
        "picture": cross_entropy(logits(subject)[..., REAL].T, examples),
    }
    if has_penalty:
        judged = present[:, [REAL, GRAMMAR_MISTAKE]]
        verdicts = readings.penalty_logit[:, [REAL, GRAMMAR_MISTAKE]]
        truth = verdicts.new_tensor([0.0, 1.0]).expand_as(verdicts)
        losses["penalty"] = binary_cross_entropy_with_logits(verdicts[judged], truth[judged])
    return losses


def blame_loss(batch: Batch, *, scale: float) -> Tensor:
    """Penalise a negative sample whose swapped half (subject or predicate) scores above its other half.

    This loss is not in the paper. Without it both heads' scores fall together, and a user cannot see which
    half of a caption is wrong.
    """
    leads = swapped_half_leads(batch.readings.against(batch.images[:, None]))
    wrong_way = scale * leads[batch.present[:, [SUBJECT_FAILURE, PREDICATE_FAILURE]]]
    return softplus(wrong_way).sum() / max(1, len(wrong_way))


def swapped_half_leads(parts: Parts) -> Tensor:
    """Return the swapped half's score minus the other half's, for the subject and the predicate failure.

    `parts` are `[examples, 4]`, and the result is `[examples, 2]`.
    """
    lead = parts.subject - parts.predicate
    return torch.stack([lead[:, SUBJECT_FAILURE], -lead[:, PREDICATE_FAILURE]], dim=1)
