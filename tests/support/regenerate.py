"""Writes the generated files. The listing of the public surface only ever grows."""

from support import REPOSITORY
from support.reference import reference
from support.surface import surface

if __name__ == "__main__":
    (REPOSITORY / "docs/commands.md").write_text(reference())
    listing = REPOSITORY / "tests/release/surface.txt"
    released = listing.read_text().splitlines() if listing.exists() else []
    listing.write_text("".join(f"{line}\n" for line in sorted({*released, *surface()})))
