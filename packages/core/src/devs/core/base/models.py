"""The base of every result that the API, `--json` and MCP share."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    # A command uses few of the models, so each is built on first use.
    model_config = ConfigDict(defer_build=True)
