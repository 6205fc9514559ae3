"""What a tool is: a model of its arguments, whose docstring describes it and whose `run` answers it."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from devs.core import Caller, DevsError, Recorder, ServedCall

if TYPE_CHECKING:
    from devs.memory import Memory

Depth = Literal["minimal", "standard", "comprehensive"]
Step = int | str
Number = Annotated[int, Field(ge=0, lt=2**53)]
Count = Annotated[int, Field(ge=1, le=1000)]

# Seconds for which a tool makes do with the last scan, where no hook scans.
SCANS_FOR_ITSELF = math.inf
AT_A_GLANCE = 0.5  # less than a model takes over an edit, so only calls that come in a burst go without

# Tool descriptions are paid for in every request to the model. A value out of bounds gets an error that names them.
_LEFT_OUT_OF_SCHEMAS = ("title", "minimum", "maximum", "exclusiveMaximum", "minLength", "additionalProperties")


class Setting(NamedTuple):
    """What a tool runs in."""

    recorder: Recorder
    caller: Caller
    call: ServedCall
    memory: Callable[[], Memory]

    @property
    def session_id(self) -> str:
        return self.call.session_id


class Answer(NamedTuple):
    result: Any  # a model or a list of them, as `--json` prints it
    part: str | None = None  # the field that `offset` pages through; by default the largest
    offset: int = 0
    has_more: bool = False  # whether the tool itself stopped short of the end of that part
    older: Callable[[Any], str] | None = None  # for a list that is paged backwards: how to get what precedes an item
    warnings: Sequence[str] = ()  # for a result that has no place for them
    unknown: Sequence[str] = ()  # fields that were not filled in, and whose defaults would read as findings


class Tool(BaseModel):
    # An argument that is misspelt and passed over could widen an undo.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    effect: ClassVar[Literal["reads", "adds", "overwrites"]] = "reads"
    spans_workspaces: ClassVar[bool] = False  # whether `workspace` is a filter, and may be `all`
    seconds_between_scans: ClassVar[float] = 0

    session_id: str | None = None
    workspace: str | None = None
    depth: Depth = "standard"

    @abstractmethod
    def run(self, setting: Setting) -> Answer: ...

    @property
    def writes(self) -> bool:
        return self.effect != "reads"

    @property
    def is_paged(self) -> bool:
        return "offset" in type(self).model_fields

    @classmethod
    def tool_name(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def purpose(cls) -> str:
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_CompactSchema)
        schema.pop("description", None)
        properties = schema["properties"]
        for name in Tool.model_fields:  # the common ones go last
            properties[name] = properties.pop(name)
        del properties["depth"]["default"]
        return schema

    def by_depth(self, minimal: int, standard: int, comprehensive: int) -> int:
        return {"minimal": minimal, "standard": standard, "comprehensive": comprehensive}[self.depth]

    def need(self, name: str) -> Any:
        """An argument that only some of a tool's actions take."""
        if (value := getattr(self, name)) is None:
            raise DevsError(f"this action needs `{name}`", f"call {self.tool_name()} again with {name}")
        return value

    def only_with(self, actions: str, *names: str) -> None:
        """Refuse arguments that the chosen action would pass over, since the caller then meant another."""
        for name in names:
            if getattr(self, name) is not None and self.__dict__["action"] not in actions.split():
                raise DevsError(f"this action takes no `{name}`", f"use action={' or '.join(actions.split())}")


class _CompactSchema(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        made = super().generate_inner(schema)
        if kinds := made.pop("anyOf", None):
            kinds = [kind for kind in kinds if kind.get("type") != "null"]
            made |= kinds[0] if len(kinds) == 1 else {"type": [kind["type"] for kind in kinds]}
        if not made.get("default"):
            made.pop("default", None)
        return made

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        if parent_key != "properties":
            value = {key: inner for key, inner in value.items() if key not in _LEFT_OUT_OF_SCHEMAS}
        return {key: self.sort(inner, key) if isinstance(inner, dict) else inner for key, inner in value.items()}
