"""The parts that an installation may lack, because they are large or have no wheels for its system."""

import json
import os
import shlex
import sys
from importlib.util import find_spec
from typing import Literal, NamedTuple

from devs.core.base.errors import DevsError

Extra = Literal["vectors", "parquet"]

_LEAN_PACKAGE = "devs-recorder-cli"


class _Feature(NamedTuple):
    name: str
    modules: tuple[str, ...]
    alternative: str


_FEATURES: dict[Extra, _Feature] = {
    "vectors": _Feature("search by meaning", ("lancedb", "onnxruntime", "tokenizers"), "devs search --mode keyword"),
    "parquet": _Feature("a Parquet export", ("pyarrow",), "devs export --format sqlite"),
}


def missing_modules(extra: Extra) -> list[str]:
    return [name for name in _FEATURES[extra].modules if not (sys.modules.get(name) or find_spec(name))]


def require_extra(extra: Extra) -> None:
    if missing := missing_modules(extra):
        feature = _FEATURES[extra]
        raise DevsError(
            f"{feature.name} needs {', '.join(missing)}, which this installation lacks",
            _install_command(extra) or f"{feature.alternative} works without; not every system has a build of them",
        )


def _install_command(extra: Extra) -> str | None:
    """None where installing would add nothing: the complete package already has all that its system can."""
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    lean = next(iter(distributions(name=_LEAN_PACKAGE)), None)
    if lean is None or not (origin := json.loads(lean.read_text("direct_url.json") or "{}")):
        return None
    markers = [marker for line in lean.requires or () if (marker := Requirement(line).marker)]
    if not any(marker.evaluate({"extra": extra}) and not marker.evaluate({"extra": ""}) for marker in markers):
        return None
    # Always by its address, since anyone could publish a package of this name.
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}" + (f"@{vcs['requested_revision']}" if "requested_revision" in vcs else "")
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    wanted = ",".join(name for name in _FEATURES if name == extra or not missing_modules(name))
    is_tool = os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml"))
    installer = ["uv", "tool", "install"] if is_tool else ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, f"{_LEAN_PACKAGE}[{wanted}] @ {url}"])
