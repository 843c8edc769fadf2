// Adding a folder or a zip, with progress and each refused file.

import { el, fill } from "../shared/dom.js";
import { all, at, call, follow } from "./api.js";
import { waitingNotice } from "./progress.js";
import { button, count, field, folded, hint, row, table } from "./ui.js";

/** @typedef {{name: string, file: File}} Entry */

const BATCH_FILES = 500;
const BATCH_BYTES = 64 * 2 ** 20;
const isZip = (/** @type {Entry} */ { name }) => /\.zip$/i.test(name);

/** @param {string | null} collection None for a new one.
 * @param {(name: string) => Node | void} onDone May give something to show below the outcome. */
export function uploader(collection, onDone) {
  const name = el("input", { placeholder: "By default, the folder's name", autocomplete: "off" });
  const depth = el("input", { type: "number", min: 1, value: 1 });
  const unwrap = el("input", { type: "checkbox", checked: true });
  const status = el("div", { "aria-live": "polite" });
  let busy = false;
  const add = async (/** @type {string} */ top, /** @type {Entry[]} */ entries) => {
    if (busy) return;
    const guess = top
      .replace(/\.zip$/i, "")
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "");
    const target = collection ?? (name.value.trim() || guess || "images");
    const query = { group_depth: depth.value, unwrap: unwrap.checked };
    const warn = (/** @type {Event} */ event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    busy = true;
    try {
      await send(target, entries, query, status);
      status.append(onDone(target) ?? "");
    } catch (error) {
      fill(status, el("p", { class: "problem" }, /** @type {Error} */ (error).message));
    }
    busy = false;
    removeEventListener("beforeunload", warn);
  };
  const chooser = (/** @type {string} */ label, /** @type {boolean} */ folder) => {
    const input = el("input", {
      type: "file",
      hidden: true,
      multiple: true,
      webkitdirectory: folder,
    });
    input.addEventListener("change", () => {
      const files = [...(input.files ?? [])];
      input.value = "";
      if (!files.length) return;
      const top = folder
        ? files[0].webkitRelativePath.split("/")[0]
        : files.length > 1
          ? ""
          : files[0].name;
      add(
        top,
        files.map((file) => ({
          file,
          name: folder ? file.webkitRelativePath.slice(top.length + 1) : file.name,
        })),
      );
    });
    return el(
      "span",
      {},
      input,
      button(label, () => input.click()),
    );
  };
  const zone = el(
    "div",
    { class: "drop" },
    el("p", {}, "Drop a folder or a zip of images here."),
    row(chooser("Choose a folder", true), chooser("Choose a zip or images", false)),
    hint("Each folder inside it becomes a group. A `metadata.csv` can give groups and attributes."),
  );
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", async (event) => {
    event.preventDefault();
    const items = [...(event.dataTransfer?.items ?? [])].filter((item) => item.kind === "file");
    const roots = items.map(
      (item) => item.webkitGetAsEntry() ?? /** @type {File} */ (item.getAsFile()),
    );
    const entries = (await Promise.all(roots.map((root) => walk(root, "")))).flat();
    const top = roots.length === 1 ? roots[0].name : "";
    const below = (/** @type {string} */ path) =>
      path.startsWith(`${top}/`) ? path.slice(top.length + 1) : path;
    await add(
      top,
      entries.map((entry) => ({ ...entry, name: below(entry.name) })),
    );
  });
  const options = folded(
    "How folders become groups",
    field("Levels of folders in a group's name", depth),
    field("In a zip, ignore one folder that holds everything", unwrap),
  );
  return el(
    "div",
    {},
    !collection && field("Name of the new collection", name),
    zone,
    options,
    status,
  );
}

/** @param {FileSystemEntry | File} entry @param {string} above @returns {Promise<Entry[]>} */
async function walk(entry, above) {
  const name = above + entry.name;
  if (entry instanceof File) return [{ name, file: entry }];
  if (entry.isFile) {
    const source = /** @type {FileSystemFileEntry} */ (entry);
    return [{ name, file: await new Promise((resolve, reject) => source.file(resolve, reject)) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Entry[][]} */
  const found = [];
  // A reader gives a hundred at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map((each) => walk(each, `${name}/`)))));
  }
}

/** Each batch is a job of its own, and each gets the folder's table. @param {Entry[]} entries */
function batches(entries) {
  if (entries.every(isZip)) return entries.map((entry) => [entry]);
  const tables = entries.filter(({ name }) => name.toLowerCase() === "metadata.csv");
  /** @type {Entry[][]} */
  const made = [[]];
  let bytes = 0;
  for (const entry of entries.filter((each) => !tables.includes(each))) {
    if (made[made.length - 1].length >= BATCH_FILES || bytes > BATCH_BYTES) {
      made.push([]);
      bytes = 0;
    }
    made[made.length - 1].push(entry);
    bytes += entry.file.size;
  }
  return made.map((batch) => [...batch, ...tables]);
}

/** @param {string} collection @param {Entry[]} entries @param {object} query @param {Element} status */
async function send(collection, entries, query, status) {
  if (!entries.length) throw new Error("That folder is empty.");
  const parts = batches(entries);
  const bar = el("progress", { max: 2 * parts.length, value: 0, "aria-label": "Progress" });
  const stage = el("div", {}, "Uploading. Keep this tab open.");
  fill(status, stage, bar);
  const started = [];
  for (const [number, batch] of parts.entries()) {
    const body = new FormData();
    for (const { name, file } of batch) body.append("files", file, name);
    const size = batch.reduce((sum, { file }) => sum + file.size, 1);
    const onSent = (/** @type {number} */ bytes) =>
      (bar.value = number + Math.min(bytes / size, 1));
    started.push(await call("POST", at`collections/${collection}/items`, { body, query, onSent }));
  }
  const jobs = [];
  for (const { id } of started) {
    const watch = (/** @type {any} */ job) => {
      fill(stage, "Reading the images.", waitingNotice(job));
      bar.value = parts.length + jobs.length + job.done / (job.total || 1);
    };
    jobs.push(await follow(id, watch));
  }
  await summarise(jobs, status);
}

/** @param {any[]} jobs @param {Element} status */
async function summarise(jobs, status) {
  const total = (/** @type {string} */ key) =>
    jobs.reduce((sum, job) => sum + (job.counts[key] ?? 0), 0);
  const lists = jobs
    .filter((job) => job.counts.failed)
    .map((job) => all(at`jobs/${job.id}/failures`));
  const refused = (await Promise.all(lists)).flat();
  const errors = new Set(jobs.filter((job) => !job.counts.failed).map((job) => job.error));
  // A row is without a file only if no batch had it.
  const rows = jobs.map((job) => new Set(job.result.unmatched_rows ?? []));
  const unmatched = [...rows[0]].filter((name) => rows.every((each) => each.has(name)));
  const outcome = `${count(total("added"))} added, ${count(total("already_there"))} already there, ${count(refused.length)} refused.`;
  fill(
    status,
    el("p", {}, el("b", {}, outcome)),
    ...[...errors].map((error) => error && el("p", { class: "problem" }, error)),
    refused.length > 0 &&
      table(
        ["Refused", "Why"],
        refused.map((each) => [each.name, each.reason]),
      ),
    unmatched.length > 0 &&
      hint(
        `metadata.csv has rows for files that are not there: ${unmatched.slice(0, 20).join(", ")}`,
      ),
  );
}
