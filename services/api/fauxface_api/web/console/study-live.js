// A study as it runs: the funnel, who is taking part, and each image's viewers.

import { el, fill } from "../shared/dom.js";
import { all, at, call, get, url } from "./api.js";
import { live } from "./jobs.js";
import {
  button,
  count,
  dialog,
  field,
  folded,
  form,
  refresh,
  row,
  section,
  select,
  table,
  when,
  words,
} from "./ui.js";

const PAGE = 25;
const IMAGES_SHOWN = 600;

/** @param {string} slug @param {AbortSignal} signal */
export async function liveView(slug, signal) {
  const path = at`studies/${slug}`;
  const progress = await live(
    () => get(path),
    (study) => {
      const stages = {
        started: study.started,
        under_way: study.under_way,
        finished: study.finished,
        ...study.erased,
      };
      const tile = (/** @type {[string, any]} */ [stage, people]) =>
        el("div", {}, el("b", {}, count(people)), words(stage));
      const viewers = Object.entries(study.viewers).map(([group, range]) => [
        group,
        ...range.map(count),
      ]);
      return [
        el("div", { class: "tiles" }, ...Object.entries(stages).map(tile)),
        el("progress", {
          max: study.definition.target,
          value: study.finished,
          "aria-label": "Finished",
        }),
        el(
          "p",
          { class: "hint" },
          `${count(study.finished)} of ${count(study.definition.target)} have finished and count.`,
        ),
        table(["Group", "Fewest viewers of an image", "Most"], viewers),
      ];
    },
    signal,
  );
  const images = el("div");
  const each = folded("Viewers of each image", images);
  each.addEventListener("toggle", async () => {
    const stimuli = (await all(`${path}/stimuli`))
      .sort((a, b) => a.viewers - b.viewers)
      .slice(0, IMAGES_SHOWN);
    const tile = (/** @type {any} */ s) =>
      el(
        "div",
        { title: s.name },
        el("img", { src: url(at`images/${s.image}/thumbnail`), alt: "", loading: "lazy" }),
        el("span", {}, String(s.viewers)),
        el("small", {}, s.name),
      );
    fill(images, el("div", { class: "grid" }, ...stimuli.map(tile)));
  });
  return el(
    "div",
    {},
    section("Progress", progress, each),
    section("Participants", await roster(path, signal)),
  );
}

/** @param {string} path @param {AbortSignal} signal */
async function roster(path, signal) {
  const only = select([
    ["", "Everyone"],
    ["under_way", "Under way"],
    ["flagged", "Flagged"],
    ["excluded", "Excluded"],
  ]);
  const place = el("div");
  let shown = new AbortController();
  const show = async (cursor = "0") => {
    shown.abort();
    shown = new AbortController();
    const draw = (/** @type {any} */ page) => [
      table(
        ["Participant", "State", "Answered", "Started", "Flags", "Excluded", ""],
        page.items.map((/** @type {any} */ person) => line(path, person)),
        only.value ? "Nobody." : "Nobody has started yet. Share the link above.",
      ),
      row(
        cursor !== "0" && button("First page", show),
        page.next_cursor && button("Next page", () => show(page.next_cursor)),
      ),
    ];
    const load = () => get(`${path}/roster`, { cursor, limit: PAGE, only: only.value || null });
    fill(place, await live(load, draw, AbortSignal.any([signal, shown.signal])));
  };
  only.addEventListener("change", () => show());
  await show();
  return el("div", {}, el("div", { class: "fields" }, field("Show", only)), place);
}

/** @param {string} path @param {any} person */
function line(path, person) {
  const exclusion = `${path}/${at`roster/${person.participant}`}/exclusion`;
  const exclude = () => {
    const reason = el("input", { required: true });
    const submit = () => call("PUT", exclusion, { json: { reason: reason.value } }).then(refresh);
    dialog(
      `Exclude ${person.participant}`,
      form(
        "Exclude",
        submit,
        field("Reason", reason, "Nothing is deleted, and their place reopens."),
      ),
    );
  };
  return [
    person.participant + (person.arm ? ` (${person.arm})` : ""),
    person.complete ? "Finished" : person.under_way ? "Under way" : "Away",
    String(person.answered),
    person.started_at && when(person.started_at),
    person.flags.map(words).join(", "),
    person.excluded,
    person.excluded
      ? button("Include", () => call("DELETE", exclusion).then(refresh), "quiet")
      : button("Exclude", exclude, "quiet"),
  ];
}
