// Pinning, rating and forgetting.

import { call, tell } from "../api.js";
import { h } from "../dom.js";
import { counted, number, plain, time } from "../format.js";
import { change } from "../route.js";
import { erasedMeanwhile } from "../watch.js";
import { dialog, holding } from "./dialog.js";
import { icon } from "./icons.js";
import { action, toast, warnings } from "./widgets.js";

export function drawerActions(drawer) {
  const id = { drawer_id: drawer.drawer_id };
  const rate = (rating) => call("rate", { ...id, rating: drawer.rating === rating ? "clear" : rating });
  const toggles = [
    ["pin", "Pin", () => drawer.pinned, () => call(drawer.pinned ? "unpin" : "pin", id)],
    ["up", "Useful", () => drawer.rating === "useful", () => rate("useful")],
    ["down", "Not useful", () => drawer.rating === "not-useful", () => rate("not-useful")],
  ];
  const buttons = toggles.map(([symbol, label, isOn, send]) =>
    action("button", { "aria-pressed": isOn() }, [icon(symbol), label], async () => {
      const { pinned, rating } = await send();
      Object.assign(drawer, { pinned, rating });
      toggles.forEach(([, , isOn], n) => (buttons[n].ariaPressed = isOn()));
      tell("marked", drawer);
      if (pinned && symbol === "pin") await warnIfLeftOut(drawer);
    }),
  );
  const forget = forgetButton("Forget", { drawer_ids: [drawer.drawer_id] });
  return h("div.actions", { role: "group", "aria-label": "This drawer" }, buttons, forget);
}

async function warnIfLeftOut({ wing, drawer_id: id }) {
  const { drawer_ids: quoted } = await call("wake-up", { wing });
  if (!quoted.includes(id)) toast("Pinned, but the briefing leaves it out. The Briefing page says more.");
}

export const forgetButton = (label, selectors) =>
  action("button.danger", {}, [icon("erase"), label], async () =>
    confirm(await call("forget", selectors), await extent(selectors), selectors),
  );

/** When what would go was written, and how much of it is pinned. */
async function extent(selectors) {
  const ask = (filters) => call("drawers", { ...selectors, ...filters, limit: 1 });
  const [newest, pinned] = await Promise.all([ask(), ask({ pinned: true })]);
  const oldest = newest.total > 1 && (await ask({ offset: newest.total - 1 }));
  return [
    oldest && ["From ", time(oldest.drawers[0].authored_at), " to ", time(newest.drawers[0].authored_at), ". "],
    pinned.total > 0 && h("strong", null, `This includes ${counted(pinned.total, "pinned drawer")}. `),
  ];
}

function confirm(preview, scope, selectors) {
  const failure = h("p.problem", { role: "alert" });
  const erase = action("button.primary.danger", {}, "Forget for good", async () => {
    try {
      const done = await holding(box, () => call("forget", { ...selectors, yes: true }));
      // Or the next look would take this for another erasure.
      await erasedMeanwhile().catch(() => {});
      box.close();
      change({ drawer: null }, { replace: true });
      tell("erased");
      toast([`Forgot ${counted(done.drawers, "drawer")}.`, ...done.warnings].join(" "));
    } catch (error) {
      failure.textContent = error.message;
    }
  });
  const records = Object.entries(preview.records).map(([kind, count]) => `${number(count)} among the ${kind}`);
  const samples = preview.samples.map((sample) =>
    h("li", null, time(sample.authored_at), h("p", null, plain(sample.text))),
  );
  const content = [
    h("p", null, scope, "This cannot be undone.", selectors.session && " The session will no longer be recorded."),
    h("ul.samples", { tabindex: 0, "aria-label": "Some of what would go" }, samples),
    records.length > 0 && h("p", null, `Also erased: ${records.join(", ")}.`),
    h("p.muted", null, `Out of reach: ${preview.out_of_reach.join("; ")}.`),
    warnings(preview.warnings),
    failure,
  ];
  const box = dialog(`Forget ${counted(preview.drawers, "drawer")}?`, content, "Cancel", erase);
}
