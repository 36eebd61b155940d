// A column is {title, value(row), cell(row), class}. `value` is what an export holds, and `cell` what is shown if that
// differs. A column without `value` is only shown, and one with `hidden` only exported.

import { fill, h } from "viewer/dom.js";
import { download, FORMATS } from "viewer/export.js";
import { button, problem } from "viewer/widgets.js";

/** `value` is a function of the row, or the name of one of its fields. */
export function column(title, value, classes, cell) {
  return { title, value: typeof value === "string" ? (row) => row[value] : value, class: classes, cell };
}

export const number = (title, value, cell) => column(title, value, "number", cell);
export const exported = (title, value) => ({ ...column(title, value), hidden: true });

/** A column by whose field a paged list can be ordered. */
export const sortable = (title, name, ...more) => ({ ...column(title, name, ...more), sort: name });

function walk(event) {
  const row = event.target;
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (!row.matches("tr")) return;
  if (event.key === "Enter") row.click();
  if (!next) return;
  event.preventDefault();
  next.focus();
}

/** With `onpick(row)`, a row is chosen by a click, or by the arrows and Enter. */
export function table(columns, rows, { onpick, rowClass } = {}) {
  const shown = columns.filter((column) => !column.hidden);
  const line = (row, place) => {
    const onclick = onpick && ((event) => event.target.closest("a") || onpick(row));
    return h(
      "tr",
      { class: rowClass?.(row), "data-id": row.id, tabindex: onpick && (place ? -1 : 0), onclick },
      shown.map((column) => h("td", { class: column.class }, (column.cell ?? column.value)(row))),
    );
  };
  const heading = ({ class: classes, about, order, heading, title }) =>
    h("th", { class: classes, title: about, "aria-sort": order }, heading ?? title);
  return h(
    ".table",
    { style: { "--columns": shown.length } },
    h("table", h("thead", h("tr", shown.map(heading))), h("tbody", { onkeydown: walk }, rows.map(line))),
  );
}

/** `title` names the file, and `getRows` may be async. */
export function exportButtons(title, columns, getRows) {
  const kept = columns.filter((column) => column.value);
  const place = h("span.exports");
  const write = async (format) => {
    if (place.nextElementSibling?.matches(".notice")) place.nextElementSibling.remove();
    try {
      const cells = (await getRows()).map((row) => kept.map((column) => column.value(row)));
      download(title.toLowerCase().replace(/\W+/g, "-"), format, [kept.map((column) => column.title), ...cells]);
    } catch (error) {
      place.after(problem(error));
    }
  };
  const buttons = Object.entries(FORMATS).map(([name, format]) =>
    button(name, () => write(format), { class: "quiet", title: `Export as ${name}` }),
  );
  return fill(place, buttons);
}
