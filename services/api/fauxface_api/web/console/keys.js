// Researchers' keys.

import { el } from "../shared/dom.js";
import { at, call, get } from "./api.js";
import {
  asksFirst,
  copyable,
  dialog,
  field,
  form,
  heading,
  hint,
  refresh,
  section,
  table,
  when,
} from "./ui.js";

export async function keysPage() {
  const rows = (await get("keys")).map((/** @type {any} */ key) => [
    key.name,
    when(key.created_at),
    asksFirst("Revoke", `Whoever uses ${key.name} is signed out, and the key stops working.`, () =>
      call("DELETE", at`keys/${key.id}`).then(refresh),
    ),
  ]);
  const name = el("input", { required: true, autocomplete: "off" });
  const create = async () => {
    const { secret } = await call("POST", "keys", { json: { name: name.value } });
    const box = dialog("The new key", copyable("Key", secret), hint("It is shown only now."));
    box.addEventListener("close", refresh);
  };
  return [
    heading("Keys"),
    section(
      "Who can sign in",
      table(["Name", "Made", ""], rows),
      hint("Every key can see and change everything on this server."),
    ),
    section("Add a key", form("Make a key", create, field("Whose it is", name))),
  ];
}
