"""How near the participant page's exposures come to their target, in headless Chromium."""

import tempfile
from pathlib import Path

import numpy as np
import typer
from playwright.sync_api import sync_playwright

from support import chromium, researcher
from support.server import Server
from support.visitor import Visitor


def main(people: int = 6, exposure_ms: int = 3000) -> None:
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, server.api() as api:
        researcher.upload(api, "faces", researcher.faces())
        researcher.open_study(api, "s", task={"exposure_ms": exposure_ms}, images={"size_px": 512})
        with sync_playwright() as playwright:
            browser = chromium.launch(playwright)
            for _ in range(people):
                me = Visitor(browser.new_page(**chromium.LAPTOP))
                me.page.goto(f"{server.url}/s/s")
                me.begin()
                for _ in range(40):
                    me.onset().page.wait_for_timeout(exposure_ms + 100)
                    me.rate(2)
                me.finish().page.close()
        rows = researcher.table(api, "s") + researcher.table(api, "s", "warmup")
    errors = np.abs([float(row["exposure_ms"]) - exposure_ms for row in rows])
    within = (errors <= [float(row["frame_ms"]) + 0.2 for row in rows]).sum()
    print(f"{within} of {len(rows)} exposures were within one frame of {exposure_ms} ms.")
    print(f"The median error was {np.median(errors):.1f} ms, and the worst {errors.max():.1f} ms.")


if __name__ == "__main__":
    typer.run(main)
