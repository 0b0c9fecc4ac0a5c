// How a task is shown, in a session and in a file's history.

import { h } from "../dom.js";
import { counted, plain, shortId } from "../format.js";
import { address } from "../route.js";
import { badge } from "./widgets.js";

export const asked = (task) => plain(task.asked) || "No request is on record";

/** The agent and the branch of a task or a session. */
export const origin = ({ host, branch, headless }) => [
  host && h("span", null, host),
  branch && badge(`On ${branch}`),
  headless && badge("Headless run"),
];

/** What came of a task: its commits and its files, each a link to its history. */
export function results({ wing, commits, files }) {
  const link = (target, ...label) => h("a", { href: address("history", { wing, target }) }, label);
  const commit = ({ hash, subject }) =>
    h("p.particulars", null, "Committed", hash && link(hash, h("code", null, shortId(hash))), h("span", null, subject));
  const paths = files.map((path) => link(path, path));
  return [
    commits.map(commit),
    paths.length > 0 &&
      h("details.fold", null, h("summary", null, counted(paths.length, "file")), h("p.particulars", null, paths)),
  ];
}

/** `[label, text]` pairs. Those without text are left out. */
export const account = (rows) =>
  h(
    "dl.account",
    null,
    rows.map(([label, text]) => text && [h("dt", null, label), h("dd.text", { dir: "auto" }, text)]),
  );
