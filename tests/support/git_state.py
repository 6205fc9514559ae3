"""All that git says of a repository, to compare before and after."""

import subprocess

_QUESTIONS = """
git for-each-ref --format='%(refname) %(objectname) %(symref)'
git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD
git stash list --format='%H %gs'
git ls-files --stage
git config --local --list | sort
git worktree list --porcelain
git status | grep -E 'merging|unmerged|rebas|cherry-pick'
cd "$(git rev-parse --git-common-dir)" && find hooks -type f ! -name '*.sample' -exec ls -l {} \\; -exec cat {} \\; |
    sed 's/^\\(-r[^ ]*\\) .* /\\1 /'
"""


def git_state(project, folder="."):
    """It also checks that the repository is sound."""
    checked = subprocess.run(
        ["git", "fsck", "--full"], cwd=project / folder, capture_output=True, text=True, check=False
    )
    assert (checked.returncode, "error" in checked.stderr) == (0, False), checked.stdout + checked.stderr
    return project.sh(f"cd '{folder}'; {_QUESTIONS}", check=False).splitlines(), project.tree()
