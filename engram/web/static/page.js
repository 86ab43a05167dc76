// Every page works without these scripts. They fetch the same pages, and swap parts of them in.

import "./keys.js";
import { $, go, load, pending, show, swap } from "./loading.js";
import { mayLeave, rule } from "./rulings.js";

const TYPING_MS = { search: 60, text: 400 };
const SETTLED_MS = 2000; // a search that stands this long is a recall, and is traced
const REFRESH_MS = 1500;
const TYPED = { "Engram-Glance": "typing" };

let typing, typingIn, typedAt, unsettled, settling;

// Shows what a filter form asks for. Keys in one field make one step of the browser's history.
async function follow(form, field) {
  const given = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  const url = `${form.action}${given.size ? "?" : ""}${given}`;
  stopTyping();
  unsettled = null;
  const loaded = await load(url, { headers: field ? TYPED : {} });
  if (!loaded) return;
  swap(loaded.page, "#content");
  const sameStep = url === location.href || (typingIn && (field ?? typingIn) === typingIn);
  history[sameStep ? "replaceState" : "pushState"]({ typed: !!field }, "", url);
  typingIn = field?.type in TYPING_MS ? field : null;
  const asked = $("[data-asked]")?.dataset.asked;
  if (field && asked) {
    given.set("q", asked);
    unsettled = `${form.action}?${given}`;
    settling = setTimeout(settle, SETTLED_MS);
  }
}

function stopTyping() {
  clearTimeout(typing);
  clearTimeout(settling);
  typing = null;
}

function settle() {
  stopTyping();
  if (unsettled) fetch(unsettled, { keepalive: true }).catch(() => {});
  unsettled = null;
}

async function refresh() {
  const inUse = () => typing || !getSelection().isCollapsed || $("#content details[open]");
  if (!$("[data-live]") || document.hidden || pending || inUse()) return;
  const headers = { "Engram-Glance": $("main").dataset.position || "unknown" };
  const loaded = await load(location.href, { headers });
  if (!loaded || inUse()) return;
  for (const row of loaded.page.querySelectorAll(".row")) {
    row.classList.toggle("fresh", !document.getElementById(row.id));
  }
  swap(loaded.page, "#content");
}

document.addEventListener("input", ({ target }) => {
  typedAt = location.href;
  if (!target.form?.matches("[data-follow]")) return;
  if (!mayLeave()) return target.form.reset();
  stopTyping();
  typing = setTimeout(() => follow(target.form, target), TYPING_MS[target.type] ?? 0);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-follow], [data-change]")) return;
  event.preventDefault();
  if (form.matches("[data-change]")) rule(form, event.submitter);
  else follow(form);
});

// Links are fetched too, so that if the daemon has gone, the page is still there to say so.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target])");
  const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || elsewhere || event.defaultPrevented) return;
  event.preventDefault();
  if (!mayLeave()) return;
  settle();
  go(link.getAttribute("href"));
});

addEventListener("popstate", async ({ state }) => {
  if (!mayLeave()) return history.pushState(null, "", typedAt);
  settle();
  const loaded = await load(location.href, { headers: state?.typed ? TYPED : {} });
  if (loaded) show(loaded.page, state?.scrolled);
});

addEventListener("pagehide", settle);
setInterval(refresh, REFRESH_MS);
