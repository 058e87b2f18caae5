"""The pipeline's result for lines that a person chose or wrote."""

from ..selector import Caption
from ..text.loose_similes import split_loosely


def caption_of(
    line: str,
    literal: str | None,
    imaginative: str | None,
    score: float | None = None,
    reason: str | None = None,
) -> Caption:
    """`line` is the one to publish. An edited simile need not have parts."""
    parts = split_loosely(imaginative or "")
    return Caption(
        generated_text=line,
        style="imaginative"
        if line == imaginative or (line != literal and split_loosely(line))
        else "literal",
        literal=literal,
        imaginative=imaginative,
        score=score,
        simile=parts and parts._asdict(),
        reason=reason,
    )
