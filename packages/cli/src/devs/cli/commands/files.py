import stat
from collections.abc import Iterator

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import dim, plural, safe
from devs.core import Manifest, ManifestEntry


@command("devs files 42")
@click.argument("step", required=False)
@click.option("--workspace", metavar="NAME", help="The last step of another workspace.")
def files(context: Context, step: str | None, workspace: str | None) -> None:
    """Every recorded file as of a step, and a hash of the whole tree."""
    if workspace == "all":
        raise click.UsageError("a manifest is of one workspace, so --workspace cannot be all")
    context.render(context.recorder.timeline.files(step, workspace=workspace), _lines, pager=True)


def _lines(manifest: Manifest) -> Iterator[str]:
    for file in manifest.files:
        details = f"{stat.filemode(file.mode)} {(file.sha256 or '-')[:12]:<12} {file.size:>10}"
        yield f"{dim(details)}  {safe(file.path)}{_remark(file)}"
    yield f"{plural(len(manifest.files), 'path')} at step {manifest.step}, tree {manifest.hash}"


def _remark(file: ManifestEntry) -> str:
    if file.type == "folder":
        return "/"
    if file.private:
        return dim(" (private)")
    return "" if file.sha256 else dim(" (not captured)")
