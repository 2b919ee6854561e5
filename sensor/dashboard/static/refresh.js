// Keeps the page current by fetching it again and replacing the regions, marked `data-live`, that have changed.

const intervalMs = 1000 * document.body.dataset.refreshS;
const regions = (root) => [...root.querySelectorAll("[data-live]")];
const layout = (root) => regions(root).map((region) => region.id).join();
// What the server last sent, since the page itself changes when, say, a list is unfolded.
const sent = new Map(regions(document).map((region) => [region.id, region.outerHTML]));
let timer;
let pending = new AbortController();

function holdsSelection(region) {
  const selection = getSelection();
  return !selection.isCollapsed && region.matches("#detail, #incidents") && region.contains(selection.anchorNode);
}

function show(page, isAskedFor) {
  const focused = document.activeElement.id;
  document.title = page.title;
  if (layout(page) !== layout(document)) {
    document.querySelector("main").replaceWith(page.querySelector("main").cloneNode(true));
    sent.clear();
  }
  for (const region of regions(page)) {
    const old = document.getElementById(region.id);
    if (sent.get(region.id) !== region.outerHTML && (isAskedFor || !holdsSelection(old))) {
      sent.set(region.id, region.outerHTML);
      old.replaceWith(region);
    }
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function load(isAskedFor) {
  clearTimeout(timer);
  pending.abort();
  const { signal } = (pending = new AbortController());
  // Not from `location.href`, since fetch refuses an address with a password in it.
  const address = new URL(location.pathname + location.search, location.origin);
  const reading = document.getElementById("detail")?.dataset.incident;
  if (!isAskedFor && reading) address.searchParams.set("keep", reading); // a new incident must not displace it
  let isOffline = false;
  try {
    const response = await fetch(address, { signal: AbortSignal.any([signal, AbortSignal.timeout(intervalMs)]) });
    if (!response.ok) throw new Error(response.statusText);
    show(new DOMParser().parseFromString(await response.text(), "text/html"), isAskedFor);
  } catch {
    if (signal.aborted) return;
    isOffline = true;
  }
  document.getElementById("offline").hidden = !isOffline;
  document.body.classList.toggle("offline", isOffline);
  timer = setTimeout(load, intervalMs, false);
}

async function copyRule(button) {
  const rule = document.getElementById("rule");
  try {
    await navigator.clipboard.writeText(rule.textContent);
    button.textContent = "Copied";
  } catch {
    // Over plain HTTP, only loopback has the clipboard.
    getSelection().selectAllChildren(rule);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  }
  setTimeout(() => (button.textContent = "Copy"), 3000);
}

document.addEventListener("click", async (event) => {
  if (event.target.id === "copy") return copyRule(event.target);
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState(null, "", link.search || "?");
  await load(true);
  if (link.hash) document.querySelector(link.hash)?.scrollIntoView({ block: "nearest" });
});
addEventListener("popstate", () => load(true));
document.addEventListener("visibilitychange", () => document.hidden || load(false));
timer = setTimeout(load, intervalMs, false);
