"""What programs may rely on, a line for each function, record and command. Run it to print today's list."""

import dataclasses
import importlib
import inspect
import typing

import typer

from reasonav.cli import app

MODULES = (
    "reasonav",
    "reasonav.agent",
    "reasonav.compass",
    "reasonav.echoscout",
    "reasonav.metrics",
    "reasonav.models.chat",
)


def _signature(function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def _records(hint):
    """Our own classes in a type such as `list[Finding] | None`."""
    if inspect.isclass(hint) and hint.__module__.startswith("reasonav"):
        yield hint
    for argument in typing.get_args(hint):
        yield from _records(argument)


def _members(path, cls, seen):
    """Only the fields of a result are promised, not the name or place of its class."""
    hints = {f.name: f.type for f in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
    own = {k: v for c in cls.__mro__ if c.__module__.startswith("reasonav") for k, v in vars(c).items()}
    names = {*hints, *(name for name, member in own.items() if isinstance(member, property))}
    if names := sorted(name for name in names if not name.startswith("_")):
        yield f"{path}: {' '.join(names)}"
    for name, hint in hints.items():
        yield from _results(f"{path}.{name}", hint, seen)


def _results(path, hint, seen):
    for cls in _records(hint):
        if cls not in seen:
            yield from _members(path, cls, seen | {cls})


def _python():
    modules = map(importlib.import_module, MODULES)
    public = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in sorted(m.__all__)}
    seen = set(filter(inspect.isclass, public.values()))
    for path, thing in public.items():
        if inspect.isfunction(thing):
            yield path + _signature(thing)
            yield from _results(f"{path}()", thing.__annotations__["return"], seen)
        elif inspect.isclass(thing):
            made = inspect.isfunction(thing.__init__) and not getattr(thing, "_is_protocol", False)
            yield path + (_signature(thing) if made else "")
            yield from _members(path, thing, seen)
            for name, method in inspect.getmembers(thing, inspect.isroutine):
                if not name.startswith("_") and str(getattr(method, "__module__", "")).startswith("reasonav"):
                    yield f"{path}.{name}{_signature(method)}"
        else:
            yield path


def _commands(path, command):
    words = [
        p.name.upper() if p.param_type_name == "argument" else "/".join([*p.opts, *p.secondary_opts])
        for p in command.params
    ]
    yield " ".join(["$", path, *words])
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(f"{path} {name}", inner)


def surface():
    return [*_python(), *_commands("reasonav", typer.main.get_command(app))]


if __name__ == "__main__":
    print("\n".join(surface()))
