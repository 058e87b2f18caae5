"""Write interface.txt. It was run once, in a checkout of c4b10ff, and is kept to show what was pinned.

Running it on a later version would pin that version, and so hide whatever it broke.
"""

import dataclasses
import inspect
import tempfile
from ast import literal_eval
from functools import cached_property
from pathlib import Path

import typer
from test_interface import SNAPSHOT, default_of, find, metric_app, parameters_of, routes_of

import imagination_captioning
from imagination_captioning.demo.app import build_app
from imagination_captioning_cli.main import app

HEAD = """\
# The released interface, as of c4b10ff. test_interface.py holds every later version to it.
#
# export    a name in imagination_captioning.__all__
# class     a class, by its path under imagination_captioning
# call      a function, constructor or method; "=..." is a default whose value is not pinned
# property  a property
# field     a dataclass's field and its default
# command   a command with its arguments and required flags; "..." takes several values
# flag      a flag with its aliases, after "/" its negation, and its default; "..." may be repeated
# demo      a route of the demo
# space     a route of a metric's app
"""
METRICS = [
    "cscorer.CScorer",
    "clipscore.ClipScore",
    "diversity.Diversity",
    "caption_anomalies.CaptionAnomalies",
    "syntactic_variation.SyntacticVariation",
    "coco_caption.CocoCaption",
]
OTHER_PATHS = {
    "remote_code": ["ImaginationConfig", "ImaginationModel", "ImaginationPipeline"],
    "reports.audit": ["audit"],
    "reports.caption_table": ["caption_table", "Comparison"],
    "reports.metric_table": ["metric_table", "Trials", "Contestants"],
    "training.train_captioner": ["train_captioner", "CaptionerSettings"],
    "training.train_scorer": ["train_scorer", "ScorerSettings"],
    "demo.app": ["build_app", "serve"],
    "demo.metric_app": ["build_metric_app", "serve"],
}


def released_paths():
    yield from (name for name in imagination_captioning.__all__ if name != "__version__")
    for module in (f"metrics.{metric.partition('.')[0]}" for metric in METRICS):
        for name, thing in vars(find(module)).items():
            if not name.startswith("_") and getattr(thing, "__module__", None) == find(module).__name__:
                yield f"{module}.{name}"
    yield from (f"{module}.{name}" for module, names in OTHER_PATHS.items() for name in names)


def literal(value):
    try:
        literal_eval(repr(value))
    except (ValueError, SyntaxError):  # a function, or a dataclass's stand-in for a factory
        return "..."
    return repr(value)


class Verbatim(str):
    __repr__ = str.__str__


def call_line(path):
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else Verbatim(literal(each.default)),
        )
        for each in inspect.signature(find(path)).parameters.values()
    ]
    return "call", f"{path}{inspect.Signature(parameters)}"


def class_lines(path):
    kind = find(path)
    ours = [base for base in kind.__mro__ if base.__module__.startswith("imagination_captioning")]
    members = {name: member for base in reversed(ours) for name, member in vars(base).items()}
    yield "class", path
    # A config's constructor is made by transformers, and takes keywords only.
    if "__init__" in members and not issubclass(kind, imagination_captioning.ImaginationConfig):
        yield call_line(path)
    declared = {name for base in ours for name in inspect.get_annotations(base)}
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if field.name in declared:
            # A new config is of the newest format, so that default is meant to rise.
            default = "..." if field.name == "format_version" else repr(default_of(field))
            yield "field", f"{path}.{field.name} = {default}"
    for name, member in members.items():
        if name.startswith("_") and name != "__call__":
            continue
        if isinstance(member, property | cached_property):
            yield "property", f"{path}.{name}"
        elif inspect.isroutine(member) and getattr(kind, name).__module__.startswith("imagination_"):
            yield call_line(f"{path}.{name}")


def command_lines(name, command):
    arguments, flags = parameters_of(command, "argument"), parameters_of(command, "option")
    words = [each.name.upper() + "..." * (each.nargs == -1) for each in arguments]
    yield "command", " ".join([name, *words, *(flag.opts[0] for flag in flags if flag.required)])
    for flag in flags:
        words = [name, *flag.opts, *(["/", *flag.secondary_opts] if flag.secondary_opts else [])]
        if not flag.is_flag:
            words.append("VALUE" + "..." * flag.multiple)
        yield "flag", " ".join(words) + ("" if flag.required else f" = {flag.default!r}")


def commands(name, command):
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", each)


def paragraphs():
    yield [("export", name) for name in imagination_captioning.__all__]
    for path in released_paths():
        yield class_lines(path) if inspect.isclass(find(path)) else [call_line(path)]
    for name, command in commands("imagine", typer.main.get_command(app)):
        yield command_lines(name, command)
    yield [("demo", f"{route}({parameters})") for route, parameters in routes_of(build_app()).items()]
    with tempfile.TemporaryDirectory() as folder:
        yield [
            ("space", f"{metric} {route}({parameters})")
            for metric in METRICS
            for route, parameters in routes_of(metric_app(Path(folder), metric)).items()
        ]


if __name__ == "__main__":
    texts = ("".join(f"{kind:<9} {rest}\n" for kind, rest in lines) for lines in paragraphs())
    SNAPSHOT.write_text("\n".join([HEAD, *texts]), encoding="utf-8")
