// Fetching a page, and putting it or a part of it in the place of what is shown.

const READING_MS = 300; // so that a doubled key cannot rule on an item nobody has seen
const SAYS_WHY = [400, 404]; // the answer to an address, which takes the place of what it showed

export const $ = (selector, root = document) => root.querySelector(selector);
export let pending = 0;
let newest = 0;
let reading;

export function warn(...nodes) {
  $("#trouble").replaceChildren(...nodes);
  $("#trouble").hidden = !nodes.length;
}

// The page at `url`, or null if it is unchanged, has been overtaken, or failed.
export async function load(url, options = {}) {
  const turn = ++newest;
  let response, page;
  pending++;
  try {
    response = await fetch(url, options);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    page = null;
  }
  pending--;
  if (turn !== newest) return null;
  document.body.classList.toggle("lost", !page || !!$("#signed-out", page));
  if (!page) {
    warn($("#gone").content.cloneNode(true));
  } else if (response.status === 204) {
    warn();
  } else if ($("main", page) && (response.ok || (!options.body && SAYS_WHY.includes(response.status)))) {
    warn();
    return { page, url: response.url };
  } else {
    warn(...($("#cause", page)?.childNodes ?? [response.statusText]));
  }
  return null;
}

export function swap(page, selector) {
  const focused = document.activeElement.getAttribute("href");
  $("main").dataset.position = $("main", page).dataset.position;
  for (const part of [selector, "#pages"]) {
    const [old, fresh] = [$(part), $(part, page)];
    if (old && fresh && (part === "main" || !old.isEqualNode(fresh))) old.replaceWith(fresh);
  }
  for (const fresh of page.querySelectorAll(".filters select")) offer(fresh);
  if (focused && document.activeElement === document.body) {
    $(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  if ($(".actions")) {
    clearTimeout(reading);
    $("main").ariaBusy = "true";
    reading = setTimeout(() => ($("main").ariaBusy = null), READING_MS);
  }
}

// New projects and authors join a list of choices, which keeps what is chosen.
function offer(fresh) {
  const list = $(`.filters select[name="${fresh.name}"]`);
  const values = (select) => [...select.options].map((option) => option.value);
  if (!list || String(values(list)) === String(values(fresh))) return;
  const chosen = list.value;
  if (!values(fresh).includes(chosen)) return;
  list.replaceChildren(...fresh.options);
  list.value = chosen;
}

export function show(page, scrolled) {
  document.title = page.title;
  document.activeElement.blur();
  swap(page, "main");
  $("[autofocus]")?.focus();
  const found = scrolled === undefined && location.hash && $("#found");
  if (found) found.scrollIntoView();
  else scrollTo(0, scrolled ?? 0);
}

export async function go(href) {
  const loaded = await load(href);
  if (!loaded) return;
  history.replaceState({ ...history.state, scrolled: scrollY }, "");
  const again = new URL(href, location).href === location.href;
  history[again ? "replaceState" : "pushState"](null, "", href);
  show(loaded.page);
}
