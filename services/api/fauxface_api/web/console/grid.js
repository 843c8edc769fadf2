// A page of thumbnails, reviewed by mouse or keyboard. Only one page is ever in the document.

import { el, fill } from "../shared/dom.js";
import { at, call, get, url } from "./api.js";
import { itemView } from "./item.js";
import { button, dialog, field, form, row } from "./ui.js";

const PAGE = 96;
/** @type {Record<string, [string, object]>} */
const VERDICTS = {
  a: ["Accept", { verdict: "accepted", remove_tags: ["real-face"] }],
  r: ["Reject", { verdict: "rejected" }],
  f: ["Real face", { verdict: "rejected", add_tags: ["real-face"] }],
  u: ["Unreview", { verdict: "unreviewed", remove_tags: ["real-face"] }],
};

export class Grid {
  #tiles = el("div", {
    class: "grid",
    role: "listbox",
    "aria-multiselectable": "true",
    "aria-label": "Items",
  });
  #pager = el("div");
  element = el("div", {}, this.#tiles, this.#pager);
  /** @type {any[]} */
  #items = [];
  /** @type {Set<any>} */
  #chosen = new Set();
  /** What each review replaced. @type {any[][]} */
  #undo = [];
  #cursors = ["0"];
  #next = "";
  #at = 0;
  /** @type {HTMLDialogElement | null} */
  #opened = null;
  /** Keys act in the order they were pressed, however slow the server is. @type {Promise<unknown>} */
  #turn = Promise.resolve();
  #name;
  #view;
  #onChange;

  /** @param {string} name @param {object} view @param {() => unknown} onChange @param {AbortSignal} signal */
  constructor(name, view, onChange, signal) {
    this.#name = name;
    this.#view = view;
    this.#onChange = onChange;
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  async load() {
    const query = { ...this.#view, cursor: this.#cursors.at(-1), limit: PAGE };
    const page = await get(at`collections/${this.#name}/items`, query);
    this.#items = page.items;
    this.#next = "sample" in this.#view && "review" in this.#view ? "" : page.next_cursor;
    this.#at = 0;
    this.#chosen.clear();
    fill(this.#tiles, ...this.#items.map((item, place) => this.#tile(item, place)));
    this.#tiles.hidden = !this.#items.length;
    const turn = (/** @type {string} */ label, /** @type {number} */ by) =>
      button(label, () => this.#turnPage(by));
    fill(
      this.#pager,
      !this.#items.length &&
        el("p", { class: "empty" }, "No item matches. Change the filters, or add images."),
      row(
        this.#cursors.length > 1 && turn("Previous page", -1),
        this.#next && turn("Next page", 1),
      ),
    );
    this.#paint();
  }

  actions() {
    const all = () => {
      this.#chosen = new Set(this.#chosen.size ? [] : this.#items);
      this.#paint();
    };
    const everything = (/** @type {object} */ change) =>
      call("POST", at`collections/${this.#name}/reviews`, {
        json: { view: this.#view, ...change },
      });
    const bulk = () => {
      const act = ([label, change] = VERDICTS.a) =>
        button(label, async () => {
          await everything(change);
          box.close();
          await Promise.all([this.load(), this.#onChange()]);
        });
      const question = el(
        "p",
        {},
        "This applies to every item that matches the filters, on all pages.",
      );
      const box = dialog(
        "All that match",
        question,
        row(act(VERDICTS.a), act(VERDICTS.r), act(VERDICTS.u)),
      );
    };
    return [
      ...Object.values(VERDICTS).map(([label, change]) =>
        button(label, () => this.#review(change)),
      ),
      button("Tag", () => this.#askTag()),
      button("Undo", () => this.#takeBack()),
      button("Select page", all),
      button("All that match", bulk),
    ];
  }

  /** @param {any} item @param {number} place */
  #tile(item, place) {
    const image = el("img", {
      src: url(at`images/${item.image}/thumbnail`),
      alt: "",
      loading: "lazy",
    });
    const tile = el(
      "div",
      { role: "option", title: item.name },
      image,
      el("span"),
      el("small", {}, item.name.split("/").at(-1)),
    );
    tile.addEventListener("click", (event) => {
      const [from, to] = [this.#at, place].sort((a, b) => a - b);
      if (event.shiftKey)
        for (const each of this.#items.slice(from, to + 1)) this.#chosen.add(each);
      else if (event.ctrlKey || event.metaKey) this.#chosen.delete(item) || this.#chosen.add(item);
      this.#moveTo(place);
      if (!(event.shiftKey || event.ctrlKey || event.metaKey)) this.#open();
    });
    return tile;
  }

  #paint() {
    for (const [place, item] of this.#items.entries()) {
      const tile = /** @type {HTMLElement} */ (this.#tiles.children[place]);
      tile.className = item.review;
      tile.tabIndex = place === this.#at ? 0 : -1;
      tile.ariaSelected = String(this.#chosen.has(item));
      const marks = [item.review !== "unreviewed" && item.review, ...item.tags];
      tile.children[1].textContent = marks.filter(Boolean).join(", ");
    }
  }

  /** @param {number} by */
  async #turnPage(by) {
    if (by > 0) this.#cursors.push(this.#next);
    else this.#cursors.pop();
    await this.load();
    this.#moveTo(0);
  }

  /** @param {number} place */
  async #moveTo(place) {
    if (place >= this.#items.length && this.#next) return this.#turnPage(1);
    this.#at = Math.max(Math.min(place, this.#items.length - 1), 0);
    this.#paint();
    const tile = this.#tiles.children[this.#at];
    if (this.#opened) this.#open();
    else if (tile instanceof HTMLElement) tile.focus();
  }

  #open() {
    const item = this.#items[this.#at];
    if (!item) return;
    if (!this.#opened) {
      this.#opened = dialog("Item", el("div"));
      this.#opened.classList.add("large");
      this.#opened.addEventListener("close", () => {
        this.#opened = null;
        this.#moveTo(this.#at);
      });
    }
    const verdicts = Object.values(VERDICTS).map(([label, change]) =>
      button(label, () => this.#review(change)),
    );
    const steps = [-1, 1].map((by) =>
      button(by < 0 ? "Previous" : "Next", () => this.#moveTo(this.#at + by)),
    );
    this.#opened.lastChild?.replaceWith(itemView(this.#name, item, row(...verdicts, ...steps)));
    this.#opened.focus();
  }

  /** @param {any} change */
  async #review(change, advance = true) {
    const single = this.#opened || !this.#chosen.size;
    const items = single ? this.#items.slice(this.#at, this.#at + 1) : [...this.#chosen];
    if (!items.length) return;
    this.#undo.push(items.map((item) => ({ item, review: item.review, tags: item.tags })));
    await this.#send(items, change);
    if (!single) this.#chosen.clear();
    await this.#moveTo(this.#at + (single && advance ? 1 : 0));
    this.#onChange();
  }

  /** @param {any[]} items @param {any} change */
  async #send(items, change) {
    const json = { items: items.map((item) => item.name), ...change };
    await call("POST", at`collections/${this.#name}/reviews`, { json });
    for (const item of items) {
      item.review = change.verdict ?? item.review;
      const tags = new Set([...item.tags, ...(change.add_tags ?? [])]);
      item.tags = [...tags].filter((tag) => !change.remove_tags?.includes(tag));
    }
  }

  async #takeBack() {
    const before = this.#undo.pop() ?? [];
    for (const { item, review, tags } of before) {
      const added = item.tags.filter((/** @type {string} */ tag) => !tags.includes(tag));
      await this.#send([item], { verdict: review, add_tags: tags, remove_tags: added });
    }
    const place = this.#items.indexOf(before[0]?.item);
    await this.#moveTo(place < 0 ? this.#at : place);
    this.#onChange();
  }

  #askTag() {
    const tag = el("input", { required: true });
    const off = el("input", { type: "checkbox" });
    const apply = async () => {
      await this.#review(
        { [off.checked ? "remove_tags" : "add_tags"]: [tag.value.trim().toLowerCase()] },
        false,
      );
      box.close();
    };
    const box = dialog("Tag", form("Apply", apply, field("Tag", tag), field("Take it off", off)));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const box = target.closest("dialog");
    if (event.ctrlKey || event.metaKey || event.altKey || (box && box !== this.#opened)) return;
    if (target.matches("input, select, textarea")) return;
    const columns = this.#opened
      ? 1
      : getComputedStyle(this.#tiles).gridTemplateColumns.split(" ").length;
    const moves = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns };
    const toggle = (item = this.#items[this.#at]) =>
      (this.#chosen.delete(item) || this.#chosen.add(item)) && this.#paint();
    /** @type {Record<string, () => unknown>} */
    const keys = { t: () => this.#askTag(), z: () => this.#takeBack() };
    for (const [key, by] of Object.entries(moves)) keys[key] = () => this.#moveTo(this.#at + by);
    for (const [key, [, change]] of Object.entries(VERDICTS))
      keys[key] = () => this.#review(change);
    if (this.#tiles.contains(target))
      Object.assign(keys, { enter: () => this.#open(), " ": () => toggle() });
    const act = keys[event.key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    this.#turn = this.#turn.catch(() => {}).then(act);
  }
}
