"""Code that was written for the first release still runs.

interface.txt lists what that release offered, one thing on a line. A later release may add names, optional
parameters, flags and routes. It may not take any away, reorder them or change a default.
"""

import dataclasses
import inspect
import subprocess
import sys
from ast import literal_eval
from functools import cached_property
from inspect import Parameter
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import pytest
import typer

import imagination_captioning
from imagination_captioning.demo.app import build_app
from imagination_captioning.demo.metric_app import build_metric_app
from imagination_captioning_cli import data, main

SNAPSHOT = Path(__file__).with_name("interface.txt")
ANY_DEFAULT = ...  # in the snapshot: there is a default, but its value is not pinned


def released(kind):
    """The snapshot's lines of one kind, without their first word."""
    lines = [line.partition(" ") for line in SNAPSHOT.read_text(encoding="utf-8").splitlines()]
    found = [rest.strip() for first, _, rest in lines if first == kind]
    assert found, f"the snapshot has no {kind}"
    return found


def find(path):
    return resolve_name(f"imagination_captioning.{path}")


def is_same_default(released, current):
    # The types too, since 0 == False.
    return released is ANY_DEFAULT or (released == current and type(released) is type(current))


# Python


def signature_of(text):
    """Of a text such as "a, *, b=1"."""
    return inspect.signature(eval(f"lambda {text}: None"))


def by_position(signature):
    kinds = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.VAR_POSITIONAL
    return [
        "*" if each.kind is Parameter.VAR_POSITIONAL else name
        for name, each in signature.parameters.items()
        if each.kind in kinds
    ]


def breaking_changes(released, current):
    """Each way in which a call that suits the `released` signature would go wrong with the `current` one."""
    variadic = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    for name, was in released.parameters.items():
        now = current.parameters.get(name)
        if was.kind in variadic:  # no caller sees its name
            if was.kind not in (each.kind for each in current.parameters.values()):
                yield f"{was} is gone"
        elif now is None or now.kind in variadic:
            yield f"{name} is gone"
        elif now.kind is Parameter.POSITIONAL_ONLY and was.kind is not Parameter.POSITIONAL_ONLY:
            yield f"{name} is no longer a keyword"
        elif was.default is not Parameter.empty:
            if now.default is Parameter.empty:
                yield f"{name} is now required"
            elif not is_same_default(was.default, now.default):
                yield f"{name} has another default"

    for name, now in current.parameters.items():
        if name not in released.parameters and now.kind not in variadic and now.default is Parameter.empty:
            yield f"{name} is new and required"

    before, after = by_position(released), by_position(current)
    if after[: len(before)] != before:
        yield "the positions differ"


@pytest.mark.parametrize("name", released("export"))
def test_a_name_is_still_exported(name):
    assert name in imagination_captioning.__all__
    assert hasattr(imagination_captioning, name)


@pytest.mark.parametrize("path", released("class"))
def test_a_class_still_imports_from_its_released_path(path):
    assert inspect.isclass(find(path))


@pytest.mark.parametrize("line", released("call"), ids=lambda line: line.partition("(")[0])
def test_a_function_method_or_constructor_still_takes_the_released_calls(line):
    path, _, parameters = line.removesuffix(")").partition("(")
    assert list(breaking_changes(signature_of(parameters), inspect.signature(find(path)))) == []


@pytest.mark.parametrize("path", released("property"))
def test_a_property_is_still_read_without_a_call(path):
    attribute = find(path)
    assert isinstance(attribute, property | cached_property) or not callable(attribute)


def default_of(field):
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


@pytest.mark.parametrize("line", released("field"))
def test_a_field_keeps_its_default(line):
    path, _, default = line.partition(" = ")
    owner, _, name = path.rpartition(".")
    fields = {field.name: field for field in dataclasses.fields(find(owner)) if field.init}
    assert default_of(fields[name]) is not dataclasses.MISSING
    assert is_same_default(literal_eval(default), default_of(fields[name]))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        # What a release may do.
        ("a, b=1", "a, b=1, c=2, *, d=3", []),
        ("a, b", "a, b=1", []),
        ("*, a=1, b=2", "b=2, a=1", []),
        ("*args, **kwargs", "*inputs, a=1, **options", []),
        ("a=...", "a=print", []),
        # What it may not.
        ("a, *, b=1", "a", ["b is gone"]),
        ("*, seed=0", "*, random_state=0", ["seed is gone"]),
        ("*, seed=0", "**options", ["seed is gone"]),
        ("a, **options", "a", ["**options is gone"]),
        ("a, b", "b, a", ["the positions differ"]),
        ("a, b=1", "a, new=0, b=1", ["the positions differ"]),
        ("a, b=1", "a, *, b=1", ["the positions differ"]),
        ("a, *args", "a, new=0, *args", ["the positions differ"]),
        ("a", "a, /", ["a is no longer a keyword"]),
        ("a, b=1", "a, b", ["b is now required"]),
        ("a=...", "a", ["a is now required"]),
        ("a", "a, b", ["b is new and required"]),
        ("a=1", "a=2", ["a has another default"]),
        ("a=0", "a=False", ["a has another default"]),
    ],
)
def test_the_check_of_signatures_tells_an_addition_from_a_break(before, after, expected):
    assert list(breaking_changes(signature_of(before), signature_of(after))) == expected


# The command line


def find_command(app, usage):
    """The command that `usage` names, and the words that follow its name."""
    command, (_, *words) = typer.main.get_command(app), usage.split()
    while words and words[0].isalpha() and words[0].islower():
        command = command.commands[words.pop(0)]
    return command, words


def parameters_of(command, kind):
    return [each for each in command.params if each.param_type_name == kind]


def breaking_changes_to_command(app, usage):
    """`usage` has the command's arguments and its required flags, as in "imagine audit CAPTIONS..."."""
    command, words = find_command(app, usage)
    before, after = [word for word in words if word.isupper()], parameters_of(command, "argument")
    for position, word in enumerate(before):
        if position >= len(after):
            yield f"{word} is gone"
        elif word.endswith("...") and after[position].nargs != -1:
            yield f"{word} takes only one value"
    for each in [*after[len(before) :], *parameters_of(command, "option")]:
        if each.required and not set(each.opts) & set(words):
            yield f"{each.name} is now required"


def breaking_changes_to_flag(app, line):
    """`line` is like "imagine audit --column -c VALUE... = None". The snapshot's head explains it."""
    usage, _, default = line.partition(" = ")
    command, words = find_command(app, usage)
    value = "" if words[-1].startswith("-") else words.pop()
    flag = next((each for each in parameters_of(command, "option") if words[0] in each.opts), None)
    if flag is None:
        yield f"{words[0]} is gone"
        return

    names, _, negations = " ".join(words).partition(" / ")
    for before, after in ((names, flag.opts), (negations, flag.secondary_opts)):
        yield from (f"{name} is gone" for name in before.split() if name not in after)
    if flag.is_flag == bool(value):
        yield "it no longer takes a value" if value else "it now takes a value"
    if value.endswith("...") and not flag.multiple:
        yield "it can no longer be repeated"
    if default and not is_same_default(literal_eval(default), flag.default):
        yield "it has another default"


@pytest.mark.parametrize("usage", released("command"))
def test_a_command_takes_its_released_arguments_and_requires_nothing_more(usage):
    assert list(breaking_changes_to_command(main.app, usage)) == []


@pytest.mark.parametrize("line", released("flag"))
def test_a_flag_keeps_its_names_and_its_default(line):
    assert list(breaking_changes_to_flag(main.app, line)) == []


@pytest.mark.parametrize("name", ["stats", "build", "encode"])
def test_the_data_app_is_imagine_data_on_its_own(name):
    alone, _ = find_command(data.app, f"data {name}")
    inside, _ = find_command(main.app, f"imagine data {name}")
    assert [each.opts for each in alone.params] == [each.opts for each in inside.params]


@pytest.mark.slow
def test_the_command_line_runs_as_a_module():
    """Launchers such as torchrun take a module."""
    command = [sys.executable, "-m", "imagination_captioning_cli", "train", "--help"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    assert "scorer" in run.stdout and "captioner" in run.stdout


toy = typer.Typer()


@toy.command()
def paint(image: str, size: Annotated[int, typer.Option()], seed: int = 0, dry: bool = False):
    """A later release of a made-up command."""


@pytest.mark.parametrize(
    ("check", "line", "expected"),
    [
        (breaking_changes_to_command, "paint IMAGE --size", []),
        (breaking_changes_to_command, "paint IMAGE MASK --size", ["MASK is gone"]),
        (breaking_changes_to_command, "paint IMAGE... --size", ["IMAGE... takes only one value"]),
        (breaking_changes_to_command, "paint", ["image is now required", "size is now required"]),
        (breaking_changes_to_flag, "paint --seed VALUE = 0", []),
        (breaking_changes_to_flag, "paint --dry = False", []),
        (breaking_changes_to_flag, "paint --colour VALUE = None", ["--colour is gone"]),
        (breaking_changes_to_flag, "paint --seed -s VALUE = 0", ["-s is gone"]),
        (breaking_changes_to_flag, "paint --dry / --wet = False", ["--wet is gone"]),
        (breaking_changes_to_flag, "paint --seed = 0", ["it now takes a value"]),
        (breaking_changes_to_flag, "paint --seed VALUE... = 0", ["it can no longer be repeated"]),
        (breaking_changes_to_flag, "paint --seed VALUE = 7", ["it has another default"]),
    ],
)
def test_the_check_of_commands_tells_an_addition_from_a_break(check, line, expected):
    assert list(check(toy, line)) == expected


# The apps


def routes_of(app):
    """Each route's parameters, as text. A default is whatever the page first shows, so it is not pinned."""
    return {
        route: ", ".join(
            each["parameter_name"] + "=..." * each["parameter_has_default"] for each in info["parameters"]
        )
        for route, info in app.get_api_info()["named_endpoints"].items()
    }


def metric_app(folder, metric):
    """From a script like the one in a metric's Space. `metric` is like "cscorer.CScorer"."""
    module, name = metric.split(".")
    script = folder / f"{module}.py"
    # In a try, or evaluate looks for the package on PyPI.
    lines = ["try:", f"    from imagination_captioning.metrics.{module} import {name}"]
    script.write_text("\n".join([*lines, "except ImportError:", "    raise", ""]))
    return build_metric_app(script)


def breaking_changes_to_route(app, route):
    name, _, parameters = route.removesuffix(")").partition("(")
    return list(breaking_changes(signature_of(parameters), signature_of(routes_of(app)[name])))


def test_the_demo_keeps_its_routes(v1):
    app = build_app(str(v1 / "models" / "adapted"), "cpu", "float32")
    assert [route for route in released("demo") if breaking_changes_to_route(app, route)] == []


@pytest.mark.parametrize("line", released("space"))
def test_a_metrics_app_keeps_its_route(line, tmp_path):
    metric, route = line.split(maxsplit=1)
    assert breaking_changes_to_route(metric_app(tmp_path, metric), route) == []
