// The keyboard. A key presses the control that names it in `data-key`.

import { $ } from "./loading.js";
import { close } from "./rulings.js";

let choosingByKeys = false;

function move(step) {
  const rows = [...document.querySelectorAll(".row, .hit, td a")];
  const shown = rows.filter((row) => !row.closest("details:not([open])"));
  const next = shown.indexOf(document.activeElement) + step;
  (next < 0 ? $("[type=search]") : shown[next])?.focus();
}

function keyInField(event, field) {
  choosingByKeys = field.matches("select") && !["Enter", " "].includes(event.key);
  if (event.key === "Escape") {
    field.closest("details")?.removeAttribute("open");
    close(field);
    field.blur();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field.form.requestSubmit();
  } else if (event.key === "ArrowDown" && field.type === "search") {
    move(1);
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const field = event.target.closest("input:not([type=checkbox]), textarea, select");
  if (field) return keyInField(event, field);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const target = $(`[data-key~="${CSS.escape(event.key)}"]`);
  const arrows = event.target.matches(".row") ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const step = { j: 1, k: -1, ...arrows }[event.key];
  if (target) {
    if (!event.repeat && getComputedStyle(target).visibility === "visible") target.click();
  } else if (step) {
    move(step);
  } else if (event.key === "/") {
    $("[type=search]") ? $("[type=search]").select() : $("#pages a")?.click();
  } else {
    return;
  }
  event.preventDefault();
});

// A list that kept the focus would take the next letter as a new choice.
document.addEventListener("change", ({ target }) => {
  if (target.matches("select") && !choosingByKeys) target.blur();
});
document.addEventListener("pointerdown", () => (choosingByKeys = false));
