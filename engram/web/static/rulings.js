// Sending a ruling: once, on what has been read, and never at the cost of what was typed.

import { $, load, show, warn } from "./loading.js";

let sending = false;
let pressed = false;

function unsaved() {
  const fields = document.querySelectorAll(".panel :is(textarea, input)");
  const lines = (text) => text.replace(/\r\n?/g, "\n");
  return [...fields].find((field) => lines(field.value) !== lines(field.defaultValue))?.form;
}

const panel = (details) => $(`#${$("summary", details).getAttribute("aria-controls")}`);
const opener = (form) => $(`[aria-controls="${form.closest(".panel").id}"]`).parentElement;

function open(details) {
  details.open = true; // here, so that the very next key lands in the field
  const field = $("textarea, [name=why]", panel(details));
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
  field.form.scrollIntoView({ block: "nearest" });
}

// False while a form other than `sent` holds typing. That one is then shown.
export function mayLeave(sent) {
  const form = unsaved();
  if (!form || form === sent) return true;
  warn("Send or cancel what you have typed first.");
  open(opener(form));
  return false;
}

export function close(field) {
  if (field.closest(".panel")) opener(field.form).open = false;
}

export async function rule(form, button) {
  const unread = $("main").ariaBusy && !form.matches(".moves");
  if (sending || !mayLeave(form) || unread) return;
  sending = true;
  const body = new URLSearchParams(new FormData(form, button));
  const loaded = await load(form.action, { method: "POST", body });
  sending = false;
  if (loaded) {
    history.replaceState(null, "", loaded.url);
    show(loaded.page);
  } else if (unsaved()) {
    $("#trouble a")?.setAttribute("target", "_blank");
  }
}

// Once a click has pressed something, the rest of a double click was aimed at what lay there before.
function dropSecondClick(event) {
  const control = event.target.closest("a, button, summary");
  const skipping = control?.matches("[name=skip]");
  if (event.detail < 2) {
    pressed = !!control;
  } else if ((pressed || control) && !skipping) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("mousedown", dropSecondClick, { capture: true });
addEventListener("click", dropSecondClick, { capture: true });

document.addEventListener("click", (event) => {
  const summary = event.target.closest(".actions summary");
  if (!summary) return;
  event.preventDefault();
  const details = summary.parentElement;
  if (details.open) details.open = false;
  else if (mayLeave($("form", panel(details)))) open(details);
});

document.addEventListener("reset", ({ target }) => {
  if (!target.closest(".panel")) return;
  opener(target).open = false;
  warn();
});

addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
