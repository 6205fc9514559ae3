"""Makes review.png and review-dark.png from a scripted session: `python -m docs.images.screenshot`."""

import os
import shutil
import subprocess
import threading
import time
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from benchmarks.harness import scratch
from devs.cli.ui.server import Server
from devs.core import LiveSession, Recorder
from devs.core.base import clock

CART = """\
from dataclasses import dataclass, field

from shop.prices import TAX_RATE


@dataclass
class Cart:
    prices: list[int] = field(default_factory=list)

    def add(self, cents: int) -> None:
        self.prices.append(cents)

    def total(self) -> int:
        subtotal = sum(self.prices)
        return round(subtotal * (1 + TAX_RATE))
"""
DISCOUNTED = (
    CART.replace("from shop.prices", "from shop.coupons import Coupon\nfrom shop.prices")
    .replace("list)\n", "list)\n    coupon: Coupon | None = None\n")
    .replace(
        "        return round(subtotal *",
        "        # Tax is due only on what the customer pays.\n"
        "        if self.coupon:\n"
        "            subtotal -= self.coupon.off(subtotal)\n"
        "        return round(subtotal *",
    )
    .replace("def add(self, cents: int)", "def add(self, cents: int, count: int = 1)")
    .replace("append(cents)", "extend([cents] * count)")
)
COUPONS = """\
from dataclasses import dataclass


@dataclass(frozen=True)
class Coupon:
    code: str
    percent: int

    def off(self, cents: int) -> int:
        return cents * self.percent // 100
"""
TEST = """\
from shop.cart import Cart
from shop.coupons import Coupon


def test_a_coupon_comes_off_before_tax():
    assert Cart([1000], Coupon("TEN", 10)).total() == 1080
"""


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def play(recorder: Recorder, minutes_ago: list[float]) -> int:
    """Record the story, and return the prompt to review."""
    root = Path(recorder.root)

    def edit(session: LiveSession, tool: str, files: dict[str, str]) -> int:
        with session.tool(tool, effect="edit", paths=files) as call:
            write(root, files)
            call.output = f"Updated {', '.join(files)}"
        return call.step

    def shell(session: LiveSession, command: str, output: str = "", *, fails: bool = False) -> int:
        with session.tool("Bash", {"command": command}, command=command) as call:
            if command.startswith("rm "):
                subprocess.run(command.split(), cwd=root, check=True)
            call.output, call.status = output, "error" if fails else "ok"
        return call.step

    with recorder.session("gemini") as session:
        session.prompt("Explain how an order gets from the cart to the warehouse")
        session.reply("It passes through Cart.total and then the orders table.")
    minutes_ago[0] = 95
    with recorder.session("codex") as session:
        session.prompt("Raise the tax rate to 20% and update the README")
        edit(session, "apply_patch", {"shop/prices.py": "TAX_RATE = 0.20\n", "README.md": "# Shop\n\nTax is 20%.\n"})
        shell(session, "pytest -q", "11 passed")
    minutes_ago[0] = 14
    session = recorder.session("claude")
    prompt = session.prompt("Add percentage coupons to the cart. Take them off before tax.")
    with session.tool("Grep", {"pattern": "TAX_RATE"}, effect="read"):
        pass
    with session.tool("Read", effect="read", paths=["shop/cart.py"]):
        pass
    edit(session, "Write", {"tests/test_coupons.py": TEST})
    shell(session, "pytest -q tests/test_coupons.py", "1 failed in 0.08s", fails=True)
    with session.tool("Edit", effect="edit", paths=["shop/cart.py", "shop/coupons.py"]):
        write(root, {"shop/cart.py": DISCOUNTED, "shop/coupons.py": COUPONS})
    shell(session, "pytest -q", "12 passed in 0.31s")
    edit(session, "Edit", {"shop/prices.py": "TAX_RATE = 0.20\nMAX_DISCOUNT = 50\n"})
    session.usage("claude-sonnet-4-5", 212_000, 4100, cached_tokens=180_000)
    session.reply("A `Coupon` now comes off the subtotal **before tax**. All 12 tests pass.")
    session.prompt("Clean up anything we no longer need")
    shell(session, "rm -r migrations")
    session.reply("I removed the migrations folder, as nothing imports it.")
    recorder.history.undo()
    session.prompt("The database needs those. Only remove unused imports.")
    shell(session, "ruff check --select F401 --fix .", "All checks passed!")
    return prompt


def main() -> None:
    with scratch() as folder:
        root = folder / "shop"
        write(root, {"shop/cart.py": CART, "shop/prices.py": "TAX_RATE = 0.19\n", "README.md": "# Shop\n"})
        write(
            root, {f"migrations/{name}.sql": f"CREATE TABLE {name} (\n  id INT\n);\n" for name in ("carts", "orders")}
        )
        subprocess.run(["git", "init", "-qb", "coupons"], cwd=root, check=True)
        minutes_ago = [190.0]

        def now() -> str:
            minutes_ago[0] -= 0.25
            return clock.stamp(time.time() - 60 * minutes_ago[0])

        with patch.object(clock, "now", now):
            Recorder.init(root)
            with Recorder.open(root) as recorder:
                prompt = play(recorder, minutes_ago)
        server = Server(str(root), allow_undo=True)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                for scheme, name in (("light", "review.png"), ("dark", "review-dark.png")):
                    size = {"width": 1440, "height": 860}
                    page = browser.new_page(viewport=size, color_scheme=scheme, device_scale_factor=1.5)
                    page.goto(f"{server.url}#/review?prompt={prompt}")
                    page.locator(".margin input").nth(2).check()
                    for selector in (".undo-bar :text('1 hunk')", ".session .title"):
                        page.wait_for_selector(selector)
                    page.screenshot(path=os.path.join(os.path.dirname(__file__), name), animations="disabled")
        finally:
            server.stop()
            thread.join()


if __name__ == "__main__":
    main()
