// Completion while typing, as an ARIA combobox. Without this script the box is a plain form.
"use strict";

const input = document.querySelector("input[data-complete]");
const list = document.getElementById("completions");
let chosen = -1;
let timer;
let pending;

function show(completions) {
  list.replaceChildren(...completions.map((text, position) => {
    const option = document.createElement("li");
    Object.assign(option, { id: `completion-${position}`, textContent: text });
    option.setAttribute("role", "option");
    return option;
  }));
  list.hidden = completions.length === 0;
  input.setAttribute("aria-expanded", String(!list.hidden));
  choose(-1);
}

function choose(position) {
  chosen = position;
  [...list.children].forEach((option, at) => option.setAttribute("aria-selected", String(at === position)));
  if (position < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", list.children[position].id);
}

function cancel() {
  clearTimeout(timer);
  pending?.abort();
}

function close() {
  cancel();
  show([]);
}

async function ask() {
  const typed = input.value;
  if (typed.trim().length < 2 || typed.length > 200) return show([]);
  pending = new AbortController(); // The form's hidden fields hold the filters.
  try {
    const response = await fetch(`${input.dataset.complete}?${new URLSearchParams(new FormData(input.form))}`, { signal: pending.signal });
    show(response.ok ? (await response.json()).completions.filter((text) => text !== typed) : []);
  } catch {
    // Overtaken by further typing, or offline: the box works on without completions.
  }
}

function onKey(event) {
  if (list.hidden || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const places = list.children.length + 1; // The typed text is one of them.
  if (step) choose(((chosen + 1 + step + places) % places) - 1);
  else if (event.key === "Escape") close();
  else if (event.key === "Enter" && chosen >= 0) input.value = list.children[chosen].textContent;
  if (step || event.key === "Escape") event.preventDefault();
}

if (input) {
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  show([]);
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", close);
  input.addEventListener("input", () => {
    cancel();
    choose(-1);
    timer = setTimeout(ask, 100);
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus in the box.
  list.addEventListener("click", (event) => {
    if (event.target === list) return;
    input.value = event.target.textContent;
    input.form.requestSubmit();
  });
}
