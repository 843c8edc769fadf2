// One item, large: in its source photo if it is a crop, and with a simulacrum's three points.

import { el, fill } from "../shared/dom.js";
import { at, call, url } from "./api.js";
import { button, folded, hint, row, table, words } from "./ui.js";

const PARTS = ["left_eye", "right_eye", "mouth"];
const ASKS = ["Click one eye.", "Click the other eye.", "Click the mouth."];

/** @param {string} collection @param {any} item @param {HTMLElement} actions */
export function itemView(collection, item, actions) {
  const { source_sha256, x, y, width, height, settings, models, providers, points, ...origin } =
    item.provenance;
  const facts = {
    name: item.name,
    group: item.group,
    size: `${item.width} × ${item.height}`,
    review: item.review,
    tags: item.tags.join(", "),
    ...origin,
  };
  const listed = (/** @type {object} */ some) =>
    table(
      ["", ""],
      Object.entries(some)
        .filter(([, value]) => value !== "")
        .map(([key, value]) => [words(key), String(value)]),
    );
  const side = el("div", {}, listed(facts));
  if (Object.keys(item.attributes).length)
    side.append(folded("Attributes", listed(item.attributes)));
  if (!source_sha256)
    return el(
      "div",
      {},
      el("div", { class: "item" }, marker(collection, item, side), side),
      actions,
    );

  const photo = el("img", {
    src: url(at`images/${source_sha256}/preview`),
    alt: "Its source photo",
  });
  const box = el("div", { class: "box", hidden: true });
  const frame = el("div", { class: "photo" }, photo, box);
  call("GET", at`images/${source_sha256}`).then(
    (size) => {
      const share = (/** @type {number} */ part, /** @type {number} */ whole) =>
        `${(100 * part) / whole}%`;
      Object.assign(box.style, {
        left: share(x, size.width),
        top: share(y, size.height),
        width: share(width, size.width),
        height: share(height, size.height),
      });
      box.hidden = false;
    },
    () => fill(frame, hint("Its source photo has been deleted.")),
  );
  side.prepend(
    el("img", { class: "crop", src: url(at`images/${item.image}/preview`), alt: "The crop" }),
  );
  return el("div", {}, el("div", { class: "item" }, el("div", {}, frame), side), actions);
}

/** @param {string} collection @param {any} item @param {HTMLElement} side */
function marker(collection, item, side) {
  const photo = el("img", { src: url(at`images/${item.image}/preview`), alt: item.name });
  const dots = el("div");
  const status = el("p", { "aria-live": "polite" });
  const crop = el("div");
  const inputs = PARTS.flatMap((part) =>
    ["x", "y"].map((axis) =>
      el("input", {
        name: `${part}_${axis}`,
        inputmode: "decimal",
        size: 4,
        "aria-label": words(`${part} ${axis}`),
        value: item.attributes[`${part}_${axis}`],
      }),
    ),
  );
  let next = inputs.every((input) => input.value) ? PARTS.length : 0;
  const show = () => {
    const marked = PARTS.slice(0, next).map((_, part) => {
      const dot = el("i", { class: "dot" });
      dot.style.left = `${(100 * Number(inputs[2 * part].value)) / item.width}%`;
      dot.style.top = `${(100 * Number(inputs[2 * part + 1].value)) / item.height}%`;
      return dot;
    });
    fill(dots, ...marked);
    fill(status, ASKS[next] ?? "Marked. Click the photo to start again.");
    const query = Object.fromEntries(inputs.map((input) => [input.name, input.value]));
    const source = url(at`images/${item.image}/aligned`, query);
    fill(
      crop,
      next === PARTS.length && el("img", { class: "crop", src: source, alt: "The aligned crop" }),
    );
  };
  const save = async () => {
    const attributes = Object.fromEntries(inputs.map((input) => [input.name, input.value || null]));
    await call("PATCH", at`collections/${collection}/items`, {
      json: { item: item.name, attributes },
    });
    Object.assign(item.attributes, attributes);
    next = inputs.every((input) => input.value) ? PARTS.length : 0;
    show();
  };
  photo.addEventListener("click", (event) => {
    const part = next % PARTS.length;
    const { left, top, width, height } = photo.getBoundingClientRect();
    inputs[2 * part].value = (((event.clientX - left) / width) * item.width).toFixed(1);
    inputs[2 * part + 1].value = (((event.clientY - top) / height) * item.height).toFixed(1);
    next = part + 1;
    return next === PARTS.length ? save() : show();
  });
  const clear = () => {
    for (const input of inputs) input.value = "";
    return save();
  };
  const typed = folded(
    "Type the points",
    row(...inputs),
    row(button("Save", save), button("Clear", clear)),
  );
  side.append(el("h3", {}, "Mark a simulacrum"), status, crop, typed);
  show();
  return el("div", {}, el("div", { class: "photo marking" }, photo, dots));
}
