// Trained and registered models.

import { el, fill } from "../shared/dom.js";
import { all, at, call, url } from "./api.js";
import { objectEditor } from "./forms.js";
import { scorers } from "./job-form.js";
import { named } from "./schema.js";
import {
  asksFirst,
  field,
  folded,
  form,
  go,
  heading,
  hint,
  link,
  refresh,
  row,
  section,
  select,
  table,
} from "./ui.js";

export async function modelsPage() {
  const models = await all("models");
  const rows = models.map(({ card, job_id }) => [
    job_id ? link(card.name, at`#/jobs/${job_id}`) : card.name,
    card.kind,
    card.description,
    row(
      card.kind === "generator" &&
        link("Sample", at`#/new-job/sample?model=${card.name}`, "button"),
      scorers(models).includes(card.name) &&
        link("Score", at`#/new-job/score?model=${card.name}`, "button"),
      el(
        "a",
        { href: url(at`models/${card.name}/onnx`), download: `${card.name}.onnx`, class: "button" },
        "ONNX",
      ),
      asksFirst("Delete", `Delete ${card.name}? This cannot be undone.`, () =>
        call("DELETE", at`models/${card.name}`).then(refresh),
      ),
    ),
  ]);
  return [
    heading(
      "Models",
      link("Train a classifier", "#/new-job/train", "button primary"),
      link("Train a GAN", "#/new-job/gan", "button"),
    ),
    section(
      "Your models",
      table(
        ["Name", "Kind", "Description", ""],
        rows,
        "None yet. Train one, or register your own below.",
      ),
      hint(
        "The detectors `vj` (Viola-Jones) and `cnn` (YuNet), and the segmenter `person-head`, are built in.",
      ),
    ),
    section("Score one image", scoring(scorers(models))),
    section(
      "Register your own",
      folded("An ONNX classifier, detector or segmenter", registering()),
    ),
  ];
}

/** @param {string[]} names */
function scoring(names) {
  const [model, file] = [select(names), el("input", { type: "file", required: true })];
  const result = el("p", { role: "status" });
  const submit = async () => {
    const { score } = await call("POST", at`models/${model.value}/scores`, {
      body: file.files?.[0],
    });
    fill(result, `Its score is ${Number(score.toFixed(3))}.`);
  };
  return form(
    "Score",
    submit,
    el("div", { class: "fields" }, field("Model", model), field("Image", file)),
    result,
  );
}

function registering() {
  const file = el("input", { type: "file", required: true });
  const card = objectEditor(named("OwnCard"), {}, { skip: ["backbone"] });
  const submit = async () => {
    const body = new FormData();
    body.append("card", JSON.stringify(card.read()));
    body.append("file", /** @type {File} */ (file.files?.[0]));
    go(at`#/jobs/${(await call("POST", "models", { body })).id}`);
  };
  return form("Register", submit, field("ONNX file", file), card.element);
}
