// The list of cases. It shows nothing of their labels until the families are asked for.

import { load } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { capital } from "viewer/format.js";
import { PagedList } from "viewer/list.js";
import { currentRoute, go, href } from "viewer/route.js";
import { field } from "viewer/table.js";
import { anyOf, button } from "viewer/widgets.js";

const link = (row) => h("a.mono", { href: href(["cases", row.key]), tabindex: -1 }, row.key);
const FIELDS = { app: "All apps", journey: "All journeys", split: "All splits", family: "All families" };

/** A field that no case has gets neither a column nor a filter. */
function caseList(path, choices) {
  const names = Object.keys(FIELDS).filter((name) => choices[name].length);
  const columns = [
    { ...field("Case", "key"), sort: "key", cell: link },
    ...names.map((name) => ({ ...field(capital(name), name), sort: name })),
    field("Alert", "alert", "wide"),
  ];
  const filters = names.map((name) => ({ name, label: capital(name), options: anyOf(FIELDS[name], choices[name]) }));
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
