"""A browser tab on the viewer, which notes whatever a page must never do."""

from urllib.parse import urlencode

from playwright.sync_api import expect

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)
# In the page, because Playwright's own checks back off by up to a second.
_SETTLED = """(patience) => new Promise((resolve, reject) => {
    const check = () => document.querySelector("[aria-busy=true]") || resolve(watcher.disconnect());
    const watcher = new MutationObserver(check);
    watcher.observe(document, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
    setTimeout(reject, patience, new Error("the page is still loading"));
    check();
})"""


class Tab:
    def __init__(self, page, served):
        self.served, self.page, self.faults, self._key = served, page, [], None
        # Chromium logs each failed request as an error. A test that causes one says so.
        self.expects_failed_requests = False
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._logged)
        self.page.on("request", self._requested)
        self.main = self.page.get_by_role("main")
        self.conversation = self.page.get_by_role("complementary", name="Conversation")
        self.chosen = self.conversation.locator("li[aria-current]")
        self.focused = self.page.locator(":focus")
        self.results = self.items("Results")

    def _logged(self, message):
        excused = self.expects_failed_requests and message.text.startswith("Failed to load resource")
        if message.type == "error" and not excused:
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.startswith(f"{self.served.url}/"):
            self.faults.append(f"a request left the origin: {request.url}")

    def enter(self, key=None):
        self._key = key or self.served.key
        with self.page.expect_event("load"):
            self.page.evaluate("link => { location = link }", f"{self.served.url}/#key={self._key}")
        expect(self.page.get_by_role("navigation", name="Pages")).to_be_visible()
        return self

    def reset(self):
        """Start from an empty search, with the owner's key."""
        self.page.set_viewport_size({"width": 1280, "height": 720})
        if self._key != self.served.key:
            self.enter()
        self.open("briefing")
        self.open("search")
        self.expects_failed_requests = False

    def open(self, view, **params):
        """Follow a link, and wait until the view has loaded."""
        follow = "address => { history.pushState(null, '', address); dispatchEvent(new Event('hashchange')) }"
        self.page.evaluate(follow, f"#/{view}?{urlencode(params)}")
        self.settle()

    def settle(self):
        self.page.evaluate(_SETTLED, PATIENCE_MS)

    def look_again(self):
        """Have the page poll at once."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def type_query(self, query):
        """Type where the focus is, and wait for the answer to the whole of it."""
        self.page.keyboard.type(query)
        self.page.wait_for_url(lambda url: url.endswith(urlencode({"q": query})))
        self.settle()

    def items(self, name):
        return self.page.get_by_role("list", name=name, exact=True).locator("> li")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
