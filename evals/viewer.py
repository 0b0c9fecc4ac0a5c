"""Time each page of the viewer in Chromium: `python -m evals.viewer HOME`.

Give it a copy of a large palace, such as the one that `evals.scale` builds. A time runs from the change of address to
the first frame after everything on the page has loaded.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from tests.programs import require
from tests.rig import Rig
from tests.served import Served

QUERIES = [
    "why are the browser tests failing",
    "which database did we choose",
    "timeout when installing packages",
    "how is the cache invalidated",
    "rename the config file",
    "what did we decide about logging",
    "fix the type errors",
]
VISIT = """async (address) => {
    const frame = () => new Promise(requestAnimationFrame);
    const started = performance.now();
    history.pushState(null, "", address);
    dispatchEvent(new Event("hashchange"));
    while (document.querySelector("[aria-busy=true]")) await frame();
    await frame();
    if (document.body.textContent.includes("This could not be loaded")) throw new Error(address);
    return performance.now() - started;
}"""


def pages(wing: str, drawer: str, query: str) -> dict[str, tuple[str, dict[str, str]]]:
    return {
        "Search, all wings": ("search", {"q": query}),
        "Search, one wing": ("search", {"q": query, "wing": wing}),
        "A conversation": ("search", {"q": query, "wing": wing, "drawer": drawer}),
        "Wings": ("wings", {}),
        "One wing": ("wings", {"wing": wing}),
        "Timeline": ("timeline", {}),
        "Graph": ("graph", {}),
        "Graph, 200 facts": ("graph", {"limit": "200"}),
        "Events": ("events", {}),
        "Events, only injections": ("events", {"kind": "injected"}),
        "Briefing": ("briefing", {"wing": wing}),
        "Health": ("health", {}),
    }


def measure(served: Served) -> dict[str, list[float]]:
    status = served.call("status")
    wing = max(status["wings"], key=status["wings"].get)
    print(f"{status['drawers']:,} drawers, {status['wings'][wing]:,} of them in the largest wing")
    times: dict[str, list[float]] = {}
    with sync_playwright() as playwright:
        # Without this, a machine that has no GPU emulates one, which is slower than drawing directly.
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.goto(f"{served.url}/#key={served.key}")
        page.get_by_role("list", name="The latest").wait_for()
        for turn, query in enumerate(QUERIES):
            [drawer] = served.call("drawers", wing=wing, offset=turn * 100, limit=1)["drawers"]
            for name, (view, params) in pages(wing, drawer["drawer_id"], query).items():
                times.setdefault(name, []).append(page.evaluate(VISIT, f"#/{view}?{urlencode(params)}"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    home = parser.parse_args().home.resolve()
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), home)
        try:
            rig.cli("drain")
            with Served(rig) as served:
                times = measure(served)
        finally:
            rig.stop()
    print("| Page | First visit, ms | Median, ms |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken[0]:.0f} | {statistics.median(taken):.0f} |")


if __name__ == "__main__":
    main()
