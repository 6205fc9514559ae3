"""Many new files at once are stored by several threads."""

import random

from devs.core import Recorder
from devs.core.store.contents import PIECE_SIZE


def test_every_size_of_file_reads_back_exactly(bare):
    chance = random.Random(1)
    sizes = [0, 1, PIECE_SIZE - 1, PIECE_SIZE, PIECE_SIZE + 1, 3 * PIECE_SIZE + 5, *range(2, 450)]
    files = {f"{size % 7}/{size}": chance.randbytes(size // 2).ljust(size, b"x") for size in sizes}
    files |= {"twin": files[f"{sizes[5] % 7}/{sizes[5]}"], "zeros": bytes(3 * PIECE_SIZE)}
    bare.write(files)
    (bare / "link").symlink_to("twin")
    reported = []
    step = Recorder.init(bare.root, progress=lambda _, done, total: reported.append((done, total))).snapshot.step
    with Recorder.open(bare.root) as recorder:
        assert {path: recorder.timeline.read(step, bare / path) for path in files} == files
        assert recorder.timeline.read(step, bare / "link") == b"twin"
    assert reported == sorted(reported) and reported[0][0] < reported[-1][0] == reported[-1][1] == len(files) + 1
