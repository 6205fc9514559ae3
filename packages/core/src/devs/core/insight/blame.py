"""Following lines back through a file's versions until each reaches the one that brought it in."""

from collections import Counter
from functools import lru_cache
from itertools import compress

from devs.core.diff.lines import split_lines
from devs.core.insight.lineage import RENAME_LIKENESS, Lineage, Node
from devs.core.insight.matching import shared_lines
from devs.core.insight.spacing import may_be_respaced, respaced_lines
from devs.core.insight.versions import Versions

# For each line of a version: the number of the line asked about that it is, or 0.
Claims = list[int]
_MAX_RESPACED_PARENTS = 3


class Blame:
    def __init__(self, lineage: Lineage, versions: Versions) -> None:
        self._lineage = lineage
        self._versions = versions
        self._waiting: dict[Node, list[Claims]] = {}
        self.lines_of = lru_cache(maxsize=8)(self._read_lines)

    def trace(self, start: Node, claims: Claims) -> dict[int, tuple[Node, bool]]:
        """For each claimed line, the version that brought it in, and whether that is known exactly."""
        found: dict[int, tuple[Node, bool]] = {}
        self._hand(start, claims)
        while self._waiting:
            node = max(self._waiting)  # the newest first, so that paths which meet again are walked once
            for left in self._waiting.pop(node):
                exact = self._pass_back(node, left)
                found.update(dict.fromkeys(filter(None, left), (node, exact)))
        return found

    def _pass_back(self, node: Node, claims: Claims) -> bool:
        """Give away the lines that an earlier version has. False if one that might have the rest is gone."""
        exact = node.change != "revealed"
        lines = self.lines_of(node.sha256)
        assert lines is not None
        tried = []
        for parent in self._lineage.parents(node):
            if self.lines_of(parent.sha256) is None:
                exact = False
                kept = self._last_kept(parent)
                if not kept or (kept.path != node.path and (self._lineage.likeness(node, kept) or 0) < RENAME_LIKENESS):
                    continue
                parent = kept
            replaced: list[bytes] = []
            self._hand(parent, move_claims(claims, lines, self.lines_of(parent.sha256) or [], replaced))
            if not any(claims):
                return exact
            if may_be_respaced(replaced, compress(lines, claims)):
                tried.append(parent)
        for parent in tried[:_MAX_RESPACED_PARENTS]:
            self._pass_respaced(parent, claims, lines)
        return exact

    def _pass_respaced(self, parent: Node, claims: Claims, lines: list[bytes]) -> None:
        earlier = self.lines_of(parent.sha256) or []
        layers: list[Claims] = []  # several lines can come from one, and a list holds one claim on each
        taken: Counter[int] = Counter()
        for was, now in respaced_lines(earlier, lines):
            if claims[now]:
                if taken[was] == len(layers):
                    layers.append([0] * len(earlier))
                layers[taken[was]][was], claims[now] = claims[now], 0
                taken[was] += 1
        for layer in layers:
            self._hand(parent, layer)

    def _last_kept(self, gone: Node) -> Node | None:
        for node in self._lineage.history(gone.workspace_id, gone.path, gone.event_id - 1):
            if not node.is_there:
                break
            if self.lines_of(node.sha256) is not None:
                return node
        return None

    def _hand(self, node: Node, claims: Claims) -> None:
        if not any(claims):
            return
        waiting = self._waiting.setdefault(node, [])
        if waiting and not any(map(min, waiting[-1], claims)):
            waiting[-1] = list(map(max, waiting[-1], claims))
        else:
            waiting.append(claims)

    def _read_lines(self, digest: bytes | None) -> list[bytes] | None:
        data = self._versions.read(digest)
        return None if data is None else split_lines(data)


def move_claims(
    claims: Claims, lines: list[bytes], earlier: list[bytes], replaced: list[bytes] | None = None
) -> Claims:
    """Take out of `claims` the lines that `earlier` has too, and return them in their places there.

    The lines that only `earlier` has are added to `replaced`.
    """
    moved = [0] * len(earlier)
    replaced, end = [] if replaced is None else replaced, 0
    for old_start, start, length in shared_lines(earlier, lines):
        replaced += earlier[end:old_start]
        end = old_start + length
        moved[old_start : old_start + length] = claims[start : start + length]
        claims[start : start + length] = [0] * length
    replaced += earlier[end:]
    return moved
