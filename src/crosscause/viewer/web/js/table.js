// A column is {title, value(row), cell(row), class}. `value` is what an export holds, and `cell` what is shown if that
// differs. A column without `value` is only shown, and one with `hidden` only exported.

import { fill, h } from "viewer/dom.js";
import { download, FORMATS } from "viewer/export.js";
import { button, problem } from "viewer/widgets.js";

/** The column that shows one field of a row as it is. */
export const field = (title, name, classes) => ({ title, value: (row) => row[name], class: classes });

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

/** `getRows` may be async. */
export function exportButtons(name, columns, getRows) {
  const kept = columns.filter((column) => column.value);
  const place = h("span.exports");
  const write = async (format) => {
    if (place.nextElementSibling?.matches(".notice")) place.nextElementSibling.remove();
    try {
      const cells = (await getRows()).map((row) => kept.map((column) => column.value(row)));
      download(name, format, [kept.map((column) => column.title), ...cells]);
    } catch (error) {
      place.after(problem(error));
    }
  };
  const buttons = Object.entries(FORMATS).map(([title, format]) =>
    button(title, () => write(format), { class: "quiet", title: `Export as ${title}` }),
  );
  return fill(place, buttons);
}
