// The address holds all that is needed to show a page again: `#/view?name=value`.

export function current() {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function address(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** The address of another view of the same wing. */
export const to = (view, params) => address(view, { wing: current().params.wing, ...params });

/** The current address with some parameters changed. */
export function changed(changes) {
  const { view, params } = current();
  return address(view, { ...params, ...changes });
}

export function go(href, { replace = false } = {}) {
  if (href === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new Event("hashchange"));
}

export const change = (changes, options) => go(changed(changes), options);
