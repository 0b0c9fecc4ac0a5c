// What facts and entities are called, and how a fact stands at a moment.

import { day, shortId } from "../format.js";

/** `current`, `ended`, `superseded`, or `future` if it had not begun at that time. */
export function stateAt(fact, at) {
  if (fact.valid_from && Date.parse(fact.valid_from) > at) return "future";
  if (!fact.valid_to || Date.parse(fact.valid_to) > at) return "current";
  return fact.superseded_by ? "superseded" : "ended";
}

/** The moments at which a fact began or ended, in order. */
export function changesIn(facts) {
  const moments = facts
    .flatMap((fact) => [fact.valid_from, fact.valid_to])
    .filter(Boolean)
    .map(Date.parse);
  return [...new Set(moments)].sort((a, b) => a - b);
}

/** Give each node a `label`: its name without the type, or something more telling than an id. */
export function labelled({ nodes, facts }) {
  return new Map(
    nodes.map((node) => {
      const prefixed = node.name.toLowerCase().startsWith(`${node.type}:`) && node.type !== "value";
      const name = prefixed ? node.name.slice(node.type.length + 1) : node.name;
      return [node.id, { ...node, label: telling(node, name, facts) }];
    }),
  );
}

function telling({ id, type }, name, facts) {
  if (type === "file") return name.slice(name.indexOf("/") + 1);
  if (type === "commit") return `${name} ${facts.find((fact) => fact.object_id === id)?.context ?? ""}`.trim();
  if (type !== "session") return name;
  const [began] = changesIn(facts.filter((fact) => fact.subject_id === id));
  return began ? `${day(began)} · ${shortId(name)}` : shortId(name);
}
