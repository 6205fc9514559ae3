"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import subprocess
import sys

import click
import pytest

from devs.cli.app import devs
from support import DEVS, REPOSITORY
from support.reference import commands, reference

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.fixture(autouse=True)
def only_this_devs_on_the_path(tmp_path, monkeypatch):
    """So that `devs init` finds no coding client of this machine."""
    (tmp_path / "bin").mkdir()
    for name, target in {"devs": DEVS, **{name: f"/bin/{name}" for name in ("sh", "rm", "cat")}}.items():
        (tmp_path / "bin" / name).symlink_to(target)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def test_the_command_reference_is_current():
    assert (REPOSITORY / "docs/commands.md").read_text() == reference(), "run scripts/regenerate"


def test_every_command_and_option_has_help_and_every_command_an_example():
    for name, command in commands():
        assert command.help and command.examples, name
        assert all(one.help or one.hidden for one in command.params if isinstance(one, click.Option)), name


def test_getting_started_works_as_written(bare):
    script = "".join(blocks(REPOSITORY / "docs/getting-started.md", "sh"))
    done = subprocess.run(["sh", "-ec", script], cwd=bare.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert bare.read("notes.txt") == "a morning's work\n"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run(bare, page):
    bare.init({"README.md": "A project that retries its requests.\n" * 20})
    for block in blocks(page, "python"):
        done = subprocess.run([sys.executable, "-c", block], cwd=bare.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, block + done.stderr


@every_page
def test_the_commands_and_flags_that_a_page_shows_exist(page):
    text = page.read_text()
    shown = re.findall(r"`devs ([a-z][^`\n]*)`", text)
    shown += re.findall(r"(?m)^(?:\$ )?devs ([a-z].*)", "".join(blocks(page, "(?:sh|console)")))
    for line in shown:
        words = re.split(r" -- | #| \| ", line)[0].replace("\\|", "|").split()
        command = devs
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z]+", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        flags = {"--help", *(flag for option in command.params for flag in option.opts + option.secondary_opts)}
        assert {word.partition("=")[0] for word in words if re.fullmatch(r"--[a-z-]+(=.*)?", word)} <= flags, line


@every_page
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}
