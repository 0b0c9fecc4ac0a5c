// Whether the memory works. A run takes a while and starts programs, so it waits to be asked for.

import { call, news } from "../api.js";
import { fill, h } from "../dom.js";
import { dateValue } from "../format.js";
import { region } from "../parts/region.js";
import { scorecard } from "../parts/scorecard.js";
import { empty, heading, toast } from "../parts/widgets.js";

const LARGEST_RUN = 1e6;
// Each wing's latest run, as a promise. It goes on, and is kept, when the user leaves the page.
const runs = new Map();
// A run's examples quote drawers.
news.addEventListener("erased", () => runs.clear());

function mount(root, lifetime) {
  const page = region(lifetime);
  const progress = h("p.muted", { role: "status" });
  const file = h("input", { type: "file", accept: ".json", hidden: true, onchange: compare });
  const comparing = h("button", { onclick: () => file.click() }, "Compare with a saved run");
  const saving = h("button", { onclick: save }, "Save this run");
  const running = h("button.primary", { onclick: () => run() }, "Run");
  let wing, card;
  fill(
    root,
    heading("Diagnose", "Whether this memory works.", comparing, saving, running, file),
    progress,
    page.element,
  );

  function run(earlier = null) {
    runs.set(wing, call("diagnose", { wing, earlier }));
    page.load(outcome);
  }

  async function outcome(signal) {
    const measured = wing;
    hold(null, runs.has(wing));
    if (!runs.has(wing)) return invitation(wing);
    try {
      const latest = await runs.get(wing);
      if (!signal.aborted) hold(latest, false);
      return scorecard(latest);
    } catch (error) {
      runs.delete(measured);
      if (!signal.aborted) hold(null, false);
      throw error;
    }
  }

  function hold(latest, busy) {
    card = latest;
    saving.disabled = !card;
    running.disabled = comparing.disabled = busy;
    fill(progress, busy && "Measuring. This can take a minute.");
  }

  async function compare() {
    const [chosen] = file.files;
    if (!chosen) return;
    const text = chosen.size > 0 && chosen.size <= LARGEST_RUN && (await chosen.text());
    // Or choosing the same file again would be no change.
    file.value = "";
    if (text) run(text);
    else toast("That file is not a saved run.");
  }

  function save() {
    const href = URL.createObjectURL(new Blob([JSON.stringify(card, null, 2)], { type: "application/json" }));
    h("a", { href, download: `stillroom-diagnosis-${dateValue(card.measured_at)}.json` }).click();
    lifetime.addEventListener("abort", () => URL.revokeObjectURL(href));
  }

  return (params) => {
    wing = params.wing;
    page.load(outcome);
  };
}

const invitation = (wing) =>
  empty(
    "diagnose",
    `Measure ${wing ?? "the whole palace"}`,
    "Run takes nine readings, from lookup to whether memory reaches the model. It needs no LLM and changes nothing. `stillroom diagnose` does the same, and takes your own questions.",
  );

export default { name: "diagnose", title: "Diagnose", icon: "diagnose", mount };
