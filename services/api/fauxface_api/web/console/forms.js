// Forms made from the API's schemas. What is left empty is not sent, so the server's default holds.

import { el, fill, randomKey } from "../shared/dom.js";
import { alternatives, named } from "./schema.js";
import { button, field, folded, hint, select, words } from "./ui.js";

/** @typedef {{element: HTMLElement, read: () => any}} Editor */
/** @typedef {{main?: string[], skip?: string[], menus?: Record<string, string[]>, suggest?: Record<string, string[]>, labels?: Record<string, string>}} Layout */

const FILTERS = Object.keys(named("View").properties);

/** Required and `main` fields are shown, and the rest are folded away.
 * @param {any} schema @param {any} value @param {Layout} layout @returns {Editor} */
export function objectEditor(schema, value = {}, layout = {}) {
  const { main = [], skip = [], labels = {} } = layout;
  const inner = { ...layout, main: undefined, skip: undefined };
  const keys = Object.keys(schema.properties).filter((key) => !skip.includes(key));
  const needed = (/** @type {string} */ key) => schema.required?.includes(key);
  const editors = new Map(
    keys.map((key) => {
      const label = labels[key] ?? words(key);
      return [key, editor(key, label, schema.properties[key], value[key], needed(key), inner)];
    }),
  );
  const isView = FILTERS.every((key) => key in schema.properties);
  const first = [...new Set([...main, ...keys.filter(needed)])].filter((key) => editors.has(key));
  if (isView && !first.includes("collection")) first.push("collection");
  if (isView && !first.includes("group")) first.splice(first.indexOf("collection") + 1, 0, "group");
  const rest = keys.filter((key) => !first.includes(key));
  const filters = isView ? rest.filter((key) => FILTERS.includes(key)) : [];
  const more = rest.filter((key) => !filters.includes(key));
  const grid = (/** @type {string[]} */ some) =>
    el("div", { class: "fields" }, ...some.map((key) => editors.get(key)?.element));
  const element = el(
    "div",
    {},
    grid(layout.main ? first : [...first, ...more]),
    filters.length > 0 && folded("Which items", grid(filters)),
    layout.main && more.length > 0 && folded("More settings", grid(more)),
  );
  const read = () => unlessEmpty([...editors].map(([key, each]) => [key, each.read()]));
  return { element, read };
}

/** @param {any[][]} entries */
function unlessEmpty(entries) {
  const given = entries.filter(([, value]) => value !== undefined);
  return given.length ? Object.fromEntries(given) : undefined;
}

/** @param {string} key @param {string} label @param {any} schema @param {any} value
 * @param {boolean} needed @param {Layout} layout @returns {Editor} */
function editor(key, label, schema, value, needed, layout) {
  const options = alternatives(schema);
  const help = schema.description ?? "";
  const [only] = options;
  if (options.length > 1) return eitherEditor(key, label, help, options, value, layout);
  if (only.const !== undefined) return { element: el("span"), read: () => only.const };
  if (only.type !== "object") {
    const { element, read } = control(key, { ...only, default: schema.default }, value, layout);
    element.toggleAttribute("required", Boolean(needed));
    return { element: field(label, element, help), read };
  }
  const optional = needed ? only : { ...only, required: [] };
  const inner = only.properties
    ? objectEditor(optional, value ?? {}, layout)
    : tableEditor(key, only, value ?? {}, layout);
  const body = [help && hint(help), inner.element];
  const open = needed || !label || (value && Object.keys(value).length) || only.title === "Source";
  const element = open
    ? el("fieldset", {}, label && el("legend", {}, label), ...body)
    : folded(label, ...body);
  return { element, read: inner.read };
}

/** @param {string} key @param {any} schema @param {any} value @param {Layout} layout
 * @returns {Editor} */
function control(key, schema, value, layout) {
  const fallback = [schema.default ?? []].flat().join(", ");
  const menu = layout.menus?.[key] ?? schema.enum;
  if (schema.type === "boolean") {
    const unset = schema.default == null ? "" : `Default: ${schema.default ? "yes" : "no"}`;
    const element = select(
      [
        ["", unset],
        ["true", "Yes"],
        ["false", "No"],
      ],
      String(value ?? ""),
    );
    return { element, read: () => (element.value ? element.value === "true" : undefined) };
  }
  if (menu) {
    const element = select([["", fallback && `Default: ${fallback}`], ...menu], value);
    element.name = key;
    return { element, read: () => element.value || undefined };
  }
  if (schema.type === "array") {
    const element = el("textarea", {
      rows: 1,
      name: key,
      placeholder: fallback || "One on each line",
    });
    element.value = (value ?? []).join("\n");
    // Names may hold commas, but groups and models are usually typed with them.
    const separator = ["leave_out", "options", "value", "where"].includes(key) ? "\n" : /[\n,]/;
    const list = () => element.value.split(separator).flatMap((part) => part.trim() || []);
    return { element, read: () => (list().length ? list() : undefined) };
  }
  const numeric = schema.type === "integer" || schema.type === "number";
  const long = schema.maxLength > 1000;
  const element = long ? el("textarea", { rows: 2 }) : el("input", { autocomplete: "off" });
  Object.assign(element, { name: key, placeholder: fallback, value: value ?? "" });
  if (numeric) Object.assign(element, { type: "number", step: "any" });
  const read = () => (numeric ? Number(element.value) : element.value.trim());
  return { element, read: () => (element.value.trim() ? read() : undefined) };
}

/** For a key that takes values of several types.
 * @param {string} key @param {string} label @param {string} help @param {any[]} options
 * @param {any} value @param {Layout} layout @returns {Editor} */
function eitherEditor(key, label, help, options, value, layout) {
  /** @type {Record<string, string>} */
  const names = { string: "By name", object: "In detail", number: "A number", boolean: "Off" };
  const start = Math.max(
    options.findIndex((each) => each.type === typeof value),
    0,
  );
  const which = select(
    options.map((each, at) => [String(at), names[each.type]]),
    String(start),
  );
  which.ariaLabel = `How ${label || key} is given`;
  const editors = options.map((each, at) =>
    editor(
      key,
      each.type === "object" ? "" : label,
      each,
      at === start ? value : undefined,
      false,
      layout,
    ),
  );
  const place = el("div", {}, editors[start].element);
  which.addEventListener("change", () => fill(place, editors[which.selectedIndex].element));
  const element = el(
    "fieldset",
    { class: "either" },
    label && el("legend", {}, label),
    help && hint(help),
    which,
    place,
  );
  return { element, read: () => editors[which.selectedIndex].read() };
}

/** For a table whose keys the user chooses, such as groups.
 * @param {string} key @param {any} schema @param {any} value @param {Layout} layout
 * @returns {Editor} */
function tableEditor(key, schema, value, layout) {
  const each = schema.additionalProperties || Object.values(schema.patternProperties)[0];
  const [kind] = alternatives(each);
  const suggestions = (layout.suggest?.[key] ?? []).map((name) => el("option", { value: name }));
  const list = el("datalist", { id: randomKey() }, ...suggestions);
  /** @type {Map<HTMLInputElement, Editor>} */
  const entries = new Map();
  const rows = el("div");
  const add = (name = "", /** @type {any} */ given = undefined) => {
    const input = el("input", { value: name, list: list.id, required: true, autocomplete: "off" });
    const inner =
      kind.title === "Group"
        ? objectEditor(kind, given, { ...layout, main: ["truth", "per_participant"] })
        : editor(
            "",
            kind.type === "object" ? "" : kind.enum ? "Truth" : "Text",
            each,
            given,
            kind.type !== "object",
            layout,
          );
    const remove = () => {
      entries.delete(input);
      entry.remove();
    };
    const entry = el(
      "div",
      { class: "entry" },
      field("Name", input),
      inner.element,
      button("Remove", remove, "quiet"),
    );
    entries.set(input, inner);
    rows.append(entry);
    return input;
  };
  for (const [name, given] of Object.entries(value)) add(name, given);
  const read = () => {
    const names = [...entries.keys()].map((input) => input.value.trim());
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice) throw new Error(`${key}: ${twice} is listed twice.`);
    return unlessEmpty([...entries.values()].map((inner, at) => [names[at], inner.read() ?? {}]));
  };
  return {
    element: el(
      "div",
      {},
      rows,
      list,
      button("Add a row", () => add().focus()),
    ),
    read,
  };
}
