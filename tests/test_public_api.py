"""Released names and signatures stay as they are.

`public_api.txt` lists them. To add a name or an option, run this module and commit what it adds:

    python -m tests.test_public_api > tests/public_api.txt
"""

import inspect
from pathlib import Path

import attrs

import foldtree
import foldtree.dask
import foldtree.regression
import foldtree.sklearn
from foldtree._cli.app import app
from foldtree._core.flow import Flow

COMMANDS = "learn predict show evaluate audit recount relabel diff report"


def signature(function):
    """Give the parameters' names, kinds and defaults. The typing tests pin their types."""
    parameters = inspect.signature(function).parameters.values()
    public = (one for one in parameters if not one.name.startswith("_"))
    return inspect.Signature([one.replace(annotation=one.empty) for one in public])


def is_private(cls):
    return cls.__module__.startswith("foldtree") and cls not in dict(public_names()).values()


def bases_of(cls):
    """Name the bases, with a private one's own in its place."""
    for base in cls.__bases__:
        if is_private(base):
            yield from bases_of(base)
        elif base.__name__ not in ("Generic", "object", "Exception"):
            yield base.__name__


def members_of(cls):
    """Give what a class defines, and what it inherits from private bases."""
    inherited = [members_of(base) for base in reversed(cls.__bases__) if is_private(base)]
    return {name: value for one in [*inherited, vars(cls)] for name, value in one.items()}


def described(name, thing):
    if inspect.isfunction(thing):
        yield f"{name}{signature(thing)}"
    elif not inspect.isclass(thing):
        yield name
    else:
        yield f"class {name}({', '.join(bases_of(thing))})"
        fields = [one.name for one in attrs.fields(thing)] if attrs.has(thing) else []
        if public := [one for one in fields if not one.startswith("_")]:
            yield f"{name} has fields {', '.join(public)}"
        for member, value in sorted(members_of(thing).items()):
            is_made_by_users = member == "__init__" and not (
                name.endswith(".Predictions") or issubclass(thing, Exception)
            )
            is_sklearns = member.endswith("_request")
            if is_made_by_users or not (member.startswith("_") or member in fields or is_sklearns):
                yield from described(f"{name}.{member}", value)


def public_names():
    for module in (foldtree, foldtree.regression, foldtree.dask, foldtree.sklearn):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def public_api():
    for name, thing in public_names():
        yield from described(name, thing)
    yield from described("Flow", Flow)
    for command in COMMANDS.split():
        arguments = app[command].assemble_argument_collection(
            default_parameter=app.default_parameter
        )
        for name in sorted({name for one in arguments if one.show for name in one.names}):
            yield f"$ foldtree {command} {name}"


def test_the_public_api_is_as_listed():
    listed = Path(__file__).with_name("public_api.txt").read_text(encoding="utf-8")
    assert list(public_api()) == listed.splitlines()


def test_nothing_else_looks_public():
    unlisted = {name for name in dir(foldtree) if not name.startswith("_")} - set(foldtree.__all__)
    assert not unlisted


if __name__ == "__main__":
    print(*public_api(), sep="\n")
