"""The audit: the study of Dai, Grandic and Macbeth (2019), for any caption files. See docs/audit.md."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from ...files.caption_matching import Names, match_images, shown_name
from ...files.caption_reading import Use
from ...metrics.caption_anomalies import caption_anomalies
from ...metrics.corpus import one_reference_each
from ...metrics.diversity import describe, diversity_signature, training_wordings
from ...metrics.parsing import DEFAULT_MODEL, OnProgress, SpacyModel, count_labels, load_parser, parser_name
from ...metrics.syntactic_variation import compare_syntax
from ...version import __version__
from .inputs import Corpus, cautions_about, load_corpora, merge_references, pair_by_line
from .system import Study, study_system

FORMAT_VERSION = 1

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def audit(
    captions: Files,
    references: Files = (),
    training: Files = (),
    *,
    names: Sequence[str] = (),
    columns: Sequence[str] = (),
    reference_columns: Sequence[str] = (),
    id_column: str | None = None,
    syntax: bool | None = None,
    spacy_model: SpacyModel = DEFAULT_MODEL,
    meteor: bool = False,
    seed: int = 0,
    on_parse: OnProgress | None = None,
    on_stage: Callable[[str], None] = lambda stage: None,
) -> dict[str, Any]:
    """Audit each file of `captions`, or each of its `columns`, as one system. The result is plain JSON data.

    With `syntax=None`, the syntax test runs if there are references, or is skipped with a warning if spaCy's
    model is not installed. `on_parse` is called with the number of captions parsed and the total to parse,
    and `on_stage` with a few words as each stage begins.
    """
    on_stage("Reading")
    systems = _named(load_corpora(_paths(captions), columns, Use.SYSTEM, id_column), names)
    humans = load_corpora(_paths(references), reference_columns, Use.REFERENCES, id_column)
    if not humans and (syntax or meteor or reference_columns):
        raise ValueError("Syntax, METEOR and reference columns all need references: pass --references.")
    parser = _parser(spacy_model, required=bool(syntax)) if humans and syntax is not False else None
    trainers = load_corpora(_paths(training), (), Use.TRAINING, None)
    trained_on = [caption.text for corpus in trainers for caption in corpus.captions]
    accounts = {
        role: [account for corpus in corpora for account in corpus.accounts]
        for role, corpora in {"systems": systems, "references": humans, "training": trainers}.items()
    }
    cautions = list(cautions_about(systems, humans))
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)

    systems, written, matches = _line_up(systems, humans)
    compared = _shared_images(written, systems, matches)
    if humans and not compared:
        raise ValueError("No picture has references and a caption from every system. Audit them one by one.")
    study = Study(
        references=[written[image] for image in compared] if humans else None,
        training=training_wordings(trained_on) if trained_on else None,
        meteor=meteor,
        seed=seed,
    )
    human = list(one_reference_each(study.references or [], seed).values())

    results, estimates, machine = [], {}, []
    for system, match in zip(systems, matches, strict=True):
        own = [match[image] for image in compared]
        result, estimates[system.name] = study_system(system, own, study, on_stage)
        results.append({**_describe_file(system, match if humans else None), **result})
        machine.append([system.captions[system.images[image][0]].text for image in own])
    if parser:
        people, *labels = count_labels([human, *machine], parser, on_parse)
        for result, counted in zip(results, labels, strict=True):
            result["compared"]["syntactic_variation"] = compare_syntax(
                counted, people, parser_name(parser), seed
            )

    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "seed": seed,
        "diversity_signature": diversity_signature(seed),
        "references": {"files": _file_names(humans), "pictures": len(written)} if humans else None,
        "training_captions": len(trained_on) or None,
        "read": accounts,
        "cautions": cautions,
        "compared_pictures": len(compared),
        "systems": results,
        "human": _describe_people(human, study) if human else None,
        "differences": [
            {
                "system": second,
                "baseline": first,
                "intervals": {
                    name: own.minus(estimates[first][name]).interval()
                    for name, own in estimates[second].items()
                },
            }
            for first, second in combinations(estimates, 2)
            if compared
        ],
    }


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(file) for file in files]


def _named(systems: list[Corpus], names: Sequence[str]) -> list[Corpus]:
    if not systems:
        raise ValueError("Give at least one file of captions.")
    if not names:
        return systems
    if not len(systems) == len(names) == len(set(names)):
        raise ValueError(f"Give each of the {len(systems)} system(s) a name of its own, or name none.")
    return [replace(system, name=name) for system, name in zip(systems, names, strict=True)]


def _parser(model: SpacyModel, required: bool) -> Any:
    try:
        return load_parser(model)
    except (ImportError, FileNotFoundError) as error:
        if required or model != DEFAULT_MODEL:
            raise
        warnings.warn(f"Syntax is left out. {error}", stacklevel=3)
        return None


def _line_up(
    systems: list[Corpus], humans: list[Corpus]
) -> tuple[list[Corpus], dict[Names, list[str]], list[dict[Names, Names]]]:
    """Return the systems, each image's references, and for each system a mapping to its own image names."""
    try:
        corpora = pair_by_line([*systems, *humans])
    except ValueError as error:
        if humans:
            raise
        warnings.warn(f"The systems are not compared picture by picture. {error}", stacklevel=3)
        return [_without_blank_lines(system) for system in systems], {}, [{} for _ in systems]

    systems, humans = corpora[: len(systems)], corpora[len(systems) :]
    written = merge_references(humans) if humans else {image: [] for image in systems[0].images}
    matches = [match_images(written, system.images) for system in systems]
    for system, match in zip(systems, matches, strict=True):
        if humans and not match:
            ours, theirs = next(iter(system.images))[0], next(iter(written))[0]
            raise ValueError(
                f"{system.path}: none of its pictures is in {humans[0].path}. "
                f"It has names like {ours!r:.80}, and the references like {theirs!r:.80}."
            )
    return systems, written, matches


def _shared_images(
    written: Iterable[Names], systems: list[Corpus], matches: list[dict[Names, Names]]
) -> list[Names]:
    """Return the images that every system has, in an order that does not depend on which system is first.

    It is one system's order, since COCO's annotations are sorted by topic, which lowers type-token ratios.
    """
    shared = [image for image in written if all(image in match for match in matches)]
    orders = (
        sorted(shared, key=lambda image: system.images[match[image]][0])
        for system, match in zip(systems, matches, strict=True)
    )
    return min(orders)


def _without_blank_lines(system: Corpus) -> Corpus:
    return replace(system, captions=[caption for caption in system.captions if caption.text or caption.names])


def _file_names(corpora: list[Corpus]) -> list[str]:
    return list(dict.fromkeys(str(corpus.path) for corpus in corpora))


def _describe_file(system: Corpus, match: dict[Names, Names] | None) -> dict[str, Any]:
    matched = set((match or {}).values())
    unmatched = [shown_name(image) for image in system.images if image not in matched]
    return {
        "name": system.name,
        "file": str(system.path),
        "column": system.column,
        "captions": len(system.captions),
        "pictures": len(system.images),
        "matched": None if match is None else len(matched),
        "unmatched": None if match is None else len(unmatched),
        "unmatched_examples": None if match is None else unmatched[:5],
    }


def _describe_people(captions: list[str], study: Study) -> dict[str, Any]:
    anomalies = caption_anomalies(captions)
    del anomalies["flags"], anomalies["repaired"]
    return {"diversity": describe(captions, study.training), "caption_anomalies": anomalies}
