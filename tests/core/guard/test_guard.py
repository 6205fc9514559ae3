import random

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.guard.recorder_guard import check
from devs.core.guard.shell import words

DENIED = r"""
echo x > .devs/POLICY.md
make 2>>.devs/log
echo x >"$CLAUDE_PROJECT_DIR/.devs/a"
rm -rf .devs
/bin/rm -- src/../.DEVS/
rm link/state.sqlite
echo > file-link
mv .devs /tmp/old
cp a .devs/
cp -t .devs a b
ls | tee -a .devs/x
sed -i.bak s/a/b/ .devs/POLICY.md
perl -pi -e s/a/b/ .devs/POLICY.md
truncate -s 0 .devs/state.sqlite
chmod -R 777 .devs
dd if=/dev/zero of=.devs/state.sqlite
tar xf a.tar -C .devs
git rm -r .devs
find .devs -type f -delete
find . -name .devs -prune -exec rm -rf {} +
find .devs -type f | xargs -n 1 rm
echo .devs/a | xargs -I {} mv {} b
sqlite3 .devs/state.sqlite 'select 1; DELETE FROM events'
echo 'drop table events' | sqlite3 .devs/state.sqlite
sqlite3 .devs/state.sqlite <<EOF¶update events set at = 1;¶EOF
cd .devs && rm state.sqlite
cd src; cd ../.devs; rm *
bash -lc "cd .devs; echo > a"
sudo -u me env A=1 timeout 5 rm .devs/a
rm -rf .dev*
rm -rf .[!.]*
rm -rf {build,.devs}
D=.devs; rm -rf "$D"
for f in .devs/*; do rm $f; done
if true; then rm .devs/a; fi
echo "$(rm .devs/a)"
cat <<EOF > .devs/a¶it's¶EOF
cat <<EOF¶text¶EOF¶rm .devs/a
devs erase --text x
devs -C src gc
.venv/bin/devs config --global set guard false
uv run --project . devs config unset guard
devs disconnect claude
devs uninstall --purge
devs plan approve
devs allow 7
clean() { rm "$1"/*; }; clean .devs
rm -rf "$(some-tool)/.devs"
devs projects forget x
devs run -- rm -rf .devs
"""

ALLOWED = r"""
cat .devs/POLICY.md > copy.md 2>&1
ls -la .devs
cp .devs/state.sqlite /tmp/copy
sed -n 1p .devs/POLICY.md
sed -i /.devs/d .gitignore
sqlite3 .devs/state.sqlite 'select replace(kind, 1, 2) from events'
sqlite3 -json .devs/state.sqlite "select * from steps where summary like '%; delete from %'"
sqlite3 .devs/state.sqlite 'pragma table_info(events)' .schema
sqlite3 other.db 'delete from t'
git commit -m "rm -rf .devs; devs gc > .devs/x"
git commit -m "$(cat <<'EOF'¶Don't rm .devs (ever)¶EOF¶)"
grep -r '> .devs/' src
cat > notes.md <<EOF¶rm -rf .devs¶EOF
echo .devs >> .devsignore
ls # ; rm -rf .devs
git add .devs
git rm --cached .devs/state.sqlite
git clean -fdx
rm -rf . * ../project
rm -rf src/.* '.dev*' .devs-old .devs/../build
rm link
(cd .devs && ls); rm a
cd .devs && ls && cd .. && rm a
pushd .devs; popd; rm a
cd .devs && cat POLICY.md > /dev/null 2>&1
cd .devs && cp state.sqlite $TMPDIR/copy
find . -name '*.pyc' -not -path './.devs/*' -delete
find . -name .devs -prune -o -name '*.o' -exec rm {} \;
find .devs -type f -exec cp {} /tmp/out \;
rsync -a a/ b/ --exclude .devs
devs config get guard
devs note gc
devs gc --help
devs undo
sed -i '' '/.devs/d' .gitignore
cp -r .devs ../backup/.devs
mkdir -p ../backup/.devs && rsync -a .devs/ ../backup/.devs/
for f in .devs/*; do cp $f ../backup/$f; done
rm -rf dist/.d*
tar czf ../backup.tgz .devs
cd missing/.devs && rm a
[[ a > .devs/b ]]
echo devs gc
rm -rf ".devs
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / ".devs").mkdir()
    (folder / ".devs" / "state.sqlite").touch()
    (folder / "src").mkdir()
    (folder / "link").symlink_to(".devs")
    (folder / "file-link").symlink_to(".devs/state.sqlite")
    return str(folder)


def reason(root, **fields):
    return check(AgentEvent("call_start", "claude", "session", **{"cwd": root} | fields), root)


@pytest.mark.parametrize("command", DENIED.strip().splitlines())
def test_a_command_that_plainly_writes_there_or_is_kept_for_people_is_denied(root, command):
    assert "POLICY.md" in reason(root, command=command.replace("¶", "\n"))


@pytest.mark.parametrize("command", ALLOWED.strip().splitlines())
def test_reading_and_mentioning_are_allowed(root, command):
    assert reason(root, command=command.replace("¶", "\n")) is None


@pytest.mark.parametrize("path", ["../.devs/a", "../.Devs/a", "../link/new/a", "../file-link", "/other/.devs/a"])
def test_an_edit_aimed_there_is_denied_but_a_read_is_not(root, path):
    assert path in reason(root, effect="edit", paths=("a.py", path), cwd=f"{root}/src")
    assert reason(root, effect="read", paths=(path,), cwd=f"{root}/src") is None


@pytest.mark.parametrize("path", [".devsignore", "my.devs/a", ".devs/../a", "a\0b", "\ud800", ""], ids=ascii)
def test_other_edits_are_allowed(root, path):
    assert reason(root, effect="edit", paths=(path,)) is None


def test_a_project_that_lies_under_a_folder_of_that_name_can_be_edited(tmp_path):
    assert reason(str(tmp_path / ".devs" / "project"), effect="edit", paths=("a.py",)) is None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat '.e'nv a\\ b 2>&1 <in|tee \"x y\">out", ["cat", ".env", "a b", "in", "tee", "x y", "out"]),
        ('echo "$(cat .env)" `id`', ["cat", ".env", "id", "echo", "$()", "$()"]),
        ("cat <<EOF >.env\nbody\nEOF\nls # comment", ["cat", ".env", "ls"]),
        ("echo $((1 << 2))\nls", ["echo", "$()", "ls"]),
        ("cat '.env", ["cat", ".env"]),
        ("(" * 5000 + "a", ["a"]),
    ],
    ids=range(6),
)
def test_words_are_unquoted_and_include_redirection_targets(command, expected):
    assert words(command) == expected


def test_garbled_commands_never_raise_or_get_denied(root):
    chance = random.Random(1)
    pieces = [*"'\"`\\$(){}<>|&;#\n*=-~\0", "<<", "$(", "--", " ", " ", "a"]
    pieces += [f" {name} " for name in ("rm", "cd", "find", "xargs", "sh", "-c", "tar", "sqlite3", "for", "uv", "devs")]
    for _ in range(3000):
        command = "".join(chance.choices(pieces, k=chance.randrange(12)))
        assert all(isinstance(word, str) for word in words(command))
        assert reason(root, command=command) is None
