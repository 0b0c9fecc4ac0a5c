// Keeping the user's place in a page that is built again.

const settled = (root) =>
  new Promise((resolve) => {
    const check = () => root.querySelector("[aria-busy=true]") || resolve(watcher.disconnect());
    const watcher = new MutationObserver(check);
    watcher.observe(root, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
    check();
  });

/** Run `rebuild`, lengthen the list as far as it was, and go back to the same spot. */
export async function keepingPlace(main, rebuild) {
  const items = () => [...main.querySelectorAll("[data-item]")];
  const [top, length, focused] = [main.scrollTop, items().length, items().indexOf(document.activeElement)];
  rebuild();
  const page = main.firstChild;
  await settled(main);
  let reached = 0;
  while (page.isConnected && reached < items().length && (reached = items().length) < length) {
    [...page.querySelectorAll(".more[data-item]")].at(-1)?.click();
    await settled(main);
  }
  if (!page.isConnected) return;
  if (focused >= 0) (items()[focused] ?? items().at(-1))?.focus({ preventScroll: true });
  main.scrollTo(0, top);
}
