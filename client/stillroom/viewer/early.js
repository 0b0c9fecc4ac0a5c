// Runs before the first paint: the key leaves the address at once, and the chosen theme does not flash.
{
  const takeKey = () => {
    if (!location.hash.startsWith("#key=")) return false;
    // A `+` in a key is a `+`, not a form's space.
    const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
    history.replaceState(null, "", location.pathname);
    sessionStorage.setItem("stillroom-key", key);
    return true;
  };
  takeKey();
  addEventListener("hashchange", () => takeKey() && location.reload());

  const theme = localStorage.getItem("stillroom-theme");
  if (theme) document.documentElement.dataset.theme = theme;
}
