// The list of studies, and importing one.

import { el } from "../shared/dom.js";
import { all, at, call } from "./api.js";
import { objectEditor } from "./forms.js";
import { queryOf } from "./schema.js";
import {
  badge,
  count,
  dialog,
  field,
  form,
  go,
  heading,
  hint,
  link,
  section,
  table,
  when,
} from "./ui.js";

export async function studiesPage() {
  const rows = (await all("studies")).map((study) => [
    link(study.slug, at`#/studies/${study.slug}`),
    badge(study.state),
    count(study.under_way),
    `${count(study.finished)} of ${count(study.definition.target)}`,
    when(study.created_at),
  ]);
  return [
    heading(
      "Studies",
      link("New study", "#/new-study", "button primary"),
      link("Import ratings", "#/import", "button"),
    ),
    section(
      "Your studies",
      table(
        ["Study", "State", "Under way", "Finished", "Made"],
        rows,
        "None yet. Add a collection of images, and then choose New study.",
      ),
    ),
  ];
}

export async function importPage() {
  const menus = { collection: (await all("collections")).map((each) => each.name) };
  const file = el("input", { type: "file", required: true });
  const layout = { main: ["slug", "collection", "scale"], menus, labels: { slug: "Short name" } };
  const options = objectEditor(queryOf("/v1/imports"), {}, layout);
  const submit = async () => {
    const { study, notes } = await call("POST", "imports", {
      query: options.read(),
      body: file.files?.[0],
    });
    const open = () => go(at`#/studies/${study.slug}`);
    if (notes.length) dialog("Imported", ...notes.map(hint)).addEventListener("close", open);
    else open();
  };
  const help =
    "CSV, TSV or xlsx, with the columns `participant`, `stimulus`, `rating`, and `group` or `truth`.";
  return [
    heading("Import ratings"),
    hint("Ratings that were gathered elsewhere become a study, with the same report as any other."),
    el("section", {}, form("Import", submit, field("Table", file, help), options.element)),
  ];
}
