// The list of collections.

import { all, at } from "./api.js";
import { count, heading, link, row, section, table, when } from "./ui.js";
import { uploader } from "./upload.js";

const GROUPS_SHOWN = 6;

/** @param {Record<string, number>} groups */
function listed(groups) {
  const each = Object.entries(groups).map(
    ([name, items]) => `${name || "no group"} ${count(items)}`,
  );
  const more = each.length - GROUPS_SHOWN;
  return each.slice(0, GROUPS_SHOWN).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

export async function collectionsPage() {
  const list = async () =>
    table(
      ["Name", "Items", "Groups", "Made"],
      (await all("collections")).map((each) => [
        link(each.name, at`#/collections/${each.name}`),
        count(each.items),
        listed(each.groups),
        when(each.created_at),
      ]),
      "Everything starts from a collection of images: faces for a study, or photos to mine. Add your first below.",
    );
  const place = section("Your collections", await list());
  const added = (/** @type {string} */ name) => {
    list().then((fresh) => place.lastChild?.replaceWith(fresh));
    return row(link(`Open ${name}`, at`#/collections/${name}`, "button primary"));
  };
  return [heading("Collections"), place, section("Add a collection", uploader(null, added))];
}
