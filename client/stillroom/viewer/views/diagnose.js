// Whether the memory works. A run takes a while and starts programs, so it waits to be asked for.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { dateValue } from "../format.js";
import { region } from "../parts/region.js";
import { scorecard } from "../parts/scorecard.js";
import { empty, heading, toast } from "../parts/widgets.js";

const LARGEST_RUN = 1e6;

function mount(root, lifetime) {
  const page = region(lifetime);
  const progress = h("p.muted", { role: "status" });
  const file = h("input", { type: "file", accept: ".json", hidden: true, onchange: compare });
  const saving = h("button", { onclick: save }, "Save this run");
  const controls = [
    h("button", { onclick: () => file.click() }, "Compare with a saved run"),
    saving,
    h("button.primary", { onclick: () => run() }, "Run"),
  ];
  let wing, card;
  fill(root, heading("Diagnose", "Whether this memory works.", controls, file), progress, page.element);

  async function run(earlier = null) {
    await page.load(async (signal) => {
      hold(null);
      fill(progress, "Measuring. This can take a minute.");
      try {
        hold(await call("diagnose", { wing, earlier }, signal));
        return scorecard(card);
      } finally {
        if (!signal.aborted) fill(progress);
      }
    });
  }

  function hold(latest) {
    card = latest;
    saving.disabled = !card;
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
    hold(null);
    fill(progress);
    const advice =
      "Run takes nine readings, from lookup to whether memory reaches the model. It needs no LLM and changes nothing. `stillroom diagnose` does the same, and takes your own questions.";
    page.load(() => empty("diagnose", `Measure ${wing ?? "the whole palace"}`, advice));
  };
}

export default { name: "diagnose", title: "Diagnose", icon: "diagnose", mount };
