// The text of a briefing or a reminder, laid out so that each quotation opens its drawer.

import { h } from "../dom.js";
import { opener } from "./drawer.js";
import { withCode } from "./widgets.js";

const QUOTATION = /^- (.*?) \[([\da-f]+)\](.*?): (.*)$/;
const FENCE = /^<\/?stillroom-memory>$/;
const HEADING = /^#+ |^=== | ===$/g;

export const laidOut = (text, cited) =>
  text
    .split("\n")
    .filter((line) => line && !FENCE.test(line))
    .map((line) => shown(line, cited));

function shown(line, cited) {
  if (line.match(HEADING)) return h("h2", null, line.replace(HEADING, ""));
  const [, source, id, remark, words] = QUOTATION.exec(line) ?? [];
  if (!cited.includes(id))
    return line.startsWith("- ") ? h("p.quotation", null, line.slice(2)) : h("p.muted", null, withCode(line));
  return opener(
    "quotation",
    id,
    h("span.meta", null, source + remark),
    h("span.text", { dir: "auto" }, words.replaceAll(" ⏎ ", "\n")),
  );
}
