from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from devs.cli.context import Context, command, group
from devs.cli.text.terminal import cut, safe, table

if TYPE_CHECKING:
    from devs.core import State, StateValue

T = TypeVar("T")

state = group("state", "Save JSON values for a session, a workspace or yourself.", "devs state set port 8080")


def _scope_options(function: Callable[..., None]) -> Callable[..., None]:
    scopes = click.Choice(("session", "workspace", "global"))
    function = click.option("--session", metavar="ID", help="That session's scope.")(function)
    return click.option("--scope", type=scopes, help="How long it lives; by default workspace.")(function)


@command("devs state get port", parent=state)
@click.argument("key")
@_scope_options
def get(context: Context, key: str, scope: str | None, session: str | None) -> None:
    """Print one value, as JSON."""
    _use(context, scope, session, lambda saved, where: saved.get(key, where), lambda found: [_value(found)])


@command(
    "devs state set port 8080",
    "devs state set open '[\"a.py\"]' --scope session",
    name="set",
    parent=state,
    context_settings={"ignore_unknown_options": True},  # a value may be a negative number
)
@click.argument("key")
@click.argument("value")
@_scope_options
def set_(context: Context, key: str, value: str, scope: str | None, session: str | None) -> None:
    """Save a value. A plain word that is not JSON is saved as text."""
    _use(context, scope, session, lambda saved, where: saved.set(key, _parsed(value), where), lambda one: _table([one]))


@command("devs state unset port", parent=state)
@click.argument("key")
@_scope_options
def unset(context: Context, key: str, scope: str | None, session: str | None) -> None:
    """Forget a value."""
    _use(context, scope, session, lambda saved, where: saved.unset(key, where), lambda _: [f"Unset {safe(key)}."])


@command("devs state list --scope global", name="list", parent=state)
@_scope_options
def list_(context: Context, scope: str | None, session: str | None) -> None:
    """Every value of a scope."""
    _use(context, scope, session, lambda saved, where: saved.list(where), _table)


def _use(
    context: Context,
    scope: str | None,
    session: str | None,
    call: Callable[[State, str], T],
    text: Callable[[T], Iterable[str]],
) -> None:
    from devs.core import State

    scope = scope or ("session" if session else "workspace")
    if scope == "global":
        saved = State()
    else:
        saved, sessions = context.recorder.state, context.recorder.sessions
        if session:
            sessions.use(session)
        else:
            sessions.attach()
    try:
        context.render(call(saved, scope), text)
    finally:
        for warning in saved.warnings:
            context.warn(f"warning: {warning}")


def _parsed(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith(("{", "[")):
            from devs.core import DevsError

            raise DevsError(f"the value is not valid JSON: {error}", "mend it, or put text in double quotes") from error
        return text


def _value(found: StateValue) -> str:
    return safe(json.dumps(found.value, ensure_ascii=False))


def _table(values: list[StateValue]) -> Iterable[str]:
    return table([(safe(one.key), cut(_value(one), 200)) for one in values])
