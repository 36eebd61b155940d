// The list of cases. It shows nothing of their labels until the families are asked for.

import { load } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { capital } from "viewer/format.js";
import { filter, PagedList } from "viewer/list.js";
import { currentRoute, go, href } from "viewer/route.js";
import { column, sortable } from "viewer/table.js";
import { button } from "viewer/widgets.js";

const link = (row) => h("a.mono", { href: href(["cases", row.key]), tabindex: -1 }, row.key);
const FIELDS = { app: "All apps", journey: "All journeys", split: "All splits", family: "All families" };

/** A field that no case has gets neither a column nor a filter. */
function caseList(path, choices) {
  const names = Object.keys(FIELDS).filter((name) => choices[name].length);
  const columns = [
    sortable("Case", "key", "", link),
    ...names.map((name) => sortable(capital(name), name)),
    column("Alert", "alert", "wide"),
  ];
  const filters = names.map((name) => filter(name, capital(name), FIELDS[name], choices[name]));
  return new PagedList({ path, noun: "cases", columns, filters, onpick: (row) => go(["cases", row.key]) });
}

function familiesButton(isShown) {
  const toggle = () => {
    const { family, sort, offset, ...kept } = currentRoute().parameters;
    go(["cases"], { ...kept, families: isShown ? "" : "shown" });
  };
  return button(isShown ? "Hide families" : "Show families", toggle, { class: "where" });
}

export async function casesScreen(_, { families, ...query }) {
  const isShown = Boolean(families || query.family);
  const path = [isShown ? "families" : "cases"];
  const { choices, has_labels } = await load(path, { limit: 0 });
  const list = caseList(path, choices);
  await list.update(query);
  const title = h(".title", h("h1", "Cases"), has_labels && familiesButton(isShown));
  return { title: "Cases", element: h(".sheet", title, h(".card.flush", list.element)) };
}
