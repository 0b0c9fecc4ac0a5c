"""Make the README's picture of the viewer again: `python -m scripts.screenshot`. It needs Chromium."""

import base64
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from stillroom.local import demo
from tests.programs import require
from tests.rig import Rig
from tests.served import Served

PICTURE = Path(__file__).parents[1] / "docs" / "viewer.webp"
WINDOW = {"viewport": {"width": 1360, "height": 780}, "device_scale_factor": 1.25, "timezone_id": "UTC"}


def pose(page: Page, served: Served) -> None:
    page.goto(f"{served.url}/#key={served.key}")
    page.get_by_role("searchbox").fill("where do we keep idempotency keys?")
    best = page.get_by_role("list", name="Results").get_by_role("listitem").first
    best.get_by_text("Why", exact=True).click()
    best.get_by_role("link").click()
    expect(page.get_by_role("button", name="Pin")).to_be_visible(timeout=60_000)
    page.mouse.move(0, 0)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        stage = demo.Stage(Path(folder).resolve())
        try:
            for step in (demo.first_session, demo.second_session):
                stage.settle()
                step(stage)
            stage.stillroom("drain")
            stage.stillroom("stop")  # The server has other settings, and would warn of the demo's worker.
            with Served(Rig(stage.folder)) as served:
                page = playwright.chromium.launch(executable_path=require("chromium")).new_page(**WINDOW)
                pose(page, served)
                # Playwright's own screenshots cannot be WebP, which is much smaller.
                clip = {"x": 0, "y": 0, **WINDOW["viewport"], "scale": WINDOW["device_scale_factor"]}
                options = {"format": "webp", "quality": 70, "clip": clip}
                taken = page.context.new_cdp_session(page).send("Page.captureScreenshot", options)
                PICTURE.write_bytes(base64.b64decode(taken["data"]))
        finally:
            stage.stillroom("stop")


if __name__ == "__main__":
    main()
