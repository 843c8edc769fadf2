// The console's building blocks.

import { byId, el, fill, randomKey } from "../shared/dom.js";

/** @import {Child} from "../shared/dom.js" */

const ACRONYMS = /\b(vj|cnn|gan|url|auc)\b/gi;

/** `per_participant` as "Per participant". @param {string} key */
export function words(key) {
  const text = key.replaceAll("_", " ").replace(/\b(px|ms|cm)$/, "($1)");
  return (text.charAt(0).toUpperCase() + text.slice(1)).replace(ACRONYMS, (w) => w.toUpperCase());
}

/** Text in which `this` is code. @param {string} text */
export function prose(text = "") {
  return text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));
}

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {string} time */
export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} hash */
export function go(hash) {
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

export const refresh = () => go(location.hash);

/** @param {string} text @param {string} href */
export const link = (text, href, kind = "") => el("a", { href, class: kind }, text);

/** It cannot be pressed again while its action runs.
 * @param {string} text @param {() => unknown} act */
export function button(text, act, kind = "") {
  const element = el("button", { type: "button", class: kind }, text);
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(byId("problem"));
    try {
      await act();
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** @param {Child[]} children */
export const row = (...children) => el("div", { class: "row" }, ...children);

/** @param {string} text */
export const hint = (text) => el("p", { class: "hint" }, ...prose(text));

/** @param {string} state */
export const badge = (state) => el("span", { class: `badge ${state}` }, state);

/** @param {string} title @param {Child[]} actions */
export function heading(title, ...actions) {
  document.title = `${title} · Fauxface`;
  return el("div", { class: "heading" }, el("h1", { tabindex: -1 }, title), row(...actions));
}

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => el("section", {}, el("h2", {}, title), ...children);

/** @param {string} title @param {Child[]} children */
export const folded = (title, ...children) =>
  el("details", {}, el("summary", {}, title), ...children);

/** @param {string[]} titles @param {Child[][]} rows @param {string} ifEmpty */
export function table(titles, rows, ifEmpty = "") {
  if (!rows.length) return el("p", { class: "empty" }, ...prose(ifEmpty));
  const head = el("tr", {}, ...titles.map((title) => el(title ? "th" : "td", {}, title)));
  const body = rows.map((cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell))));
  const whole = el("table", {}, el("thead", {}, head), el("tbody", {}, ...body));
  return el("div", { class: "wide", tabindex: 0 }, whole);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control, help = "") {
  control.id = randomKey();
  const note = help && el("small", { id: `${control.id}-help` }, ...prose(help));
  if (note) control.setAttribute("aria-describedby", note.id);
  return el("div", { class: "field" }, el("label", { for: control.id }, label), control, note);
}

/** @param {(string | [string, string])[]} options Each a value, or a value and its label.
 * @param {string} value */
export function select(options, value = "") {
  const pairs = options.map((each) => (typeof each === "string" ? [each, each] : each));
  if (value && !pairs.some(([each]) => each === value)) pairs.push([value, value]);
  return el(
    "select",
    {},
    ...pairs.map(([v, label]) => el("option", { value: v, selected: v === value }, label)),
  );
}

/** A form, which shows the server's refusal beside its button and keeps what was typed.
 * @param {string} label @param {() => Promise<unknown>} submit @param {Child[]} children */
export function form(label, submit, ...children) {
  const problem = el("p", { class: "problem", role: "alert" });
  const send = el("button", { class: "primary" }, label);
  const element = el("form", {}, ...children, problem, row(send));
  element.addEventListener(
    "invalid",
    ({ target }) => {
      for (let at = /** @type {Element | null} */ (target); at; at = at.parentElement) {
        if (at instanceof HTMLDetailsElement) at.open = true;
      }
    },
    true,
  );
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (send.ariaBusy) return;
    send.ariaBusy = "true";
    fill(problem);
    await submit().catch((error) => fill(problem, ...prose(error.message)));
    send.ariaBusy = null;
  });
  return element;
}

/** @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const element = el("dialog", { "aria-label": title });
  const close = button("Close", () => element.close(), "quiet");
  fill(element, el("div", { class: "heading" }, el("h2", {}, title), close), ...children);
  element.addEventListener("close", () => element.remove());
  byId("page").append(element);
  element.showModal();
  /** @type {HTMLElement | null} */ (element.querySelector("input"))?.focus();
  return element;
}

/** A button that asks first. With `typed`, the user must type it.
 * @param {string} label @param {string} question @param {() => Promise<unknown>} act */
export function asksFirst(label, question, act, typed = "") {
  const ask = () => {
    const input = el("input", { required: true, autocomplete: "off" });
    const confirm = async () => {
      if (typed && input.value.trim() !== typed) throw new Error(`Type ${typed} to go on.`);
      await act();
      box.close();
    };
    const body = [el("p", {}, question), typed && field(`Type ${typed} to confirm`, input)];
    const box = dialog(label, form(`Yes, ${label.toLowerCase()}`, confirm, ...body));
  };
  return button(label, ask, /^(Delete|Revoke|Anonymize)/.test(label) ? "danger" : "");
}

/** @param {string} label @param {string} text */
export function copyable(label, text) {
  const input = el("input", { readonly: true, value: text, "aria-label": label });
  const copy = button("Copy", async () => {
    input.select();
    await navigator.clipboard?.writeText(text);
    copy.textContent = navigator.clipboard ? "Copied" : "Press Ctrl-C";
  });
  return el("div", { class: "copyable" }, el("span", {}, label), input, copy);
}

/** @param {string} name @param {string} href */
export function download(name, href) {
  el("a", { href, download: name }).click();
}
