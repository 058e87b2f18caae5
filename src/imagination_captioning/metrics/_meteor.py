"""METEOR 1.5, from the Java program that pycocoevalcap ships."""

import shutil

from ._overlap import Tokens


def meteor_scores(predictions: list[Tokens], references: list[list[Tokens]]) -> tuple[float, list[float]]:
    """The score of the corpus, which is not a mean, and the score of each caption."""
    try:
        from pycocoevalcap.meteor.meteor import Meteor
    except ImportError as error:
        raise ImportError('METEOR needs the meteor extra and Java: pip install ".[meteor]"') from error
    if shutil.which("java") is None:
        raise FileNotFoundError(
            "METEOR needs Java on the PATH. Install one: apt-get install default-jre-headless"
        )

    # A blank field would be lost from the line that Java reads, so blanks become words that match nothing.
    own = {place: [" ".join(tokens) or "blankprediction"] for place, tokens in enumerate(predictions)}
    theirs = {
        place: [" ".join(tokens) for tokens in group if tokens] or ["blankreference"]
        for place, group in enumerate(references)
    }
    scorer = Meteor()
    try:
        return scorer.compute_score(theirs, own)
    except (OSError, ValueError) as error:
        raise OSError(
            "METEOR's Java process stopped. It needs a working `java` and 2 GB of memory."
        ) from error
    finally:
        # After a failure the scorer still holds its lock, and its finaliser would wait on that for ever.
        if scorer.lock.locked():
            scorer.lock.release()
