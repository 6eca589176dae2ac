"""Hypothesis's interface. `given` notes a test's strategies, and the driver calls the test once on symbolic values."""

import _anabranch
from anabranch_shapes import Constants, Refusal, Shape, choose
from anabranch_types import Inference, parameters, unwrapped

from . import strategies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

__all__ = ["assume", "example", "given", "reject", "settings", "strategies"]


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    raise Refusal(f"the script uses `hypothesis.{name}`, which Anabranch lacks")


class Example(Shape):
    """One argument of a test with explicit examples. The first of them chooses between those and the strategies."""

    chosen = 0

    def __init__(self, strategy: Shape, values: "list[object]", is_first: bool) -> None:
        self.options, self.is_first = [strategy, *(Constants([it]) for it in values)], is_first

    def make(self, name: str, is_inner: bool = True) -> "Any":
        if self.is_first:
            Example.chosen = choose(len(self.options))
        return self.options[Example.chosen].make(name, is_inner)

    def describe(self, is_wide: bool) -> str:
        return self.options[0].describe(is_wide)


def given(*positional: "Any", **keywords: "Any") -> "Callable[[Any], Any]":
    def decorate(test: "Any") -> "Any":
        declaring = unwrapped(test)
        names = [name for name, *_ in parameters(declaring)]

        def by_name(values: "Any", named: "Any") -> "dict[str, Any]":
            return {**dict(zip(names[len(names) - len(values) :], values, strict=True)), **named}

        def shapes() -> "list[tuple[str, Shape]]":
            found: dict[str, Any] = (
                dict.fromkeys(declaring.__annotations__.keys() & names, ...)
                if positional == (...,)
                else by_name(positional, keywords)
            )
            for name in [it for it in names if found.get(it) is ...]:
                found[name] = Inference(3).of(
                    declaring.__annotations__[name], declaring.__globals__
                )
            for name, _, optional in parameters(declaring):
                if name not in found and name != "self" and not optional:
                    raise Refusal(
                        f"`{name}` has no strategy, and Anabranch lacks pytest's fixtures"
                    )
            strategies.check(*found.values())
            examples = [by_name(*it) for it in getattr(run, "anabranch_examples", ())]
            return [
                (f"={name}", Example(found[name], [it[name] for it in examples], at == 0))
                for at, name in enumerate(it for it in names if it in found)
            ]

        def run(*arguments: object) -> "NoReturn":
            raise Refusal(
                f"the script calls the test `{test.__name__}` itself; name it with --function"
            )

        vars(run).update(vars(test), anabranch_strategies=shapes)
        vars(run)["hypothesis"] = type("Handle", (), {"inner_test": test})
        run.__name__, run.__module__ = test.__name__, test.__module__
        return run

    return decorate


def example(*values: object, **named: object) -> "Callable[[Any], Any]":
    def decorate(test: "Any") -> "Any":
        vars(test).setdefault("anabranch_examples", []).append((values, named))
        return test

    return decorate


def assume(condition: object) -> bool:
    _anabranch.assume(condition)
    return True


def reject() -> None:
    _anabranch.assume(False)


class Tuning:
    """What says how Hypothesis searches and reports. The engine tries all values, so none of it has an effect."""

    def __call__(self, *arguments: "Any", **keywords: object) -> object:
        is_decorating = len(arguments) == 1 and hasattr(arguments[0], "__code__")
        return arguments[0] if is_decorating else self

    def __getattr__(self, name: str) -> "Tuning":
        if name.startswith(("_", "anabranch", "attrname", "fget")):
            raise AttributeError(name)
        return self

    def __iter__(self) -> "Any":
        return iter(())


settings = seed = note = event = target = HealthCheck = Phase = Verbosity = Tuning()
