// A list that holds one page at a time. Its search, filters, order and page are kept in the address.

import { loadAll, loadPage, PAGE_ROWS } from "viewer/data.js";
import { fill, h, scrollBackTo } from "viewer/dom.js";
import { count } from "viewer/format.js";
import { remember } from "viewer/route.js";
import { exportButtons, table } from "viewer/table.js";
import { button, choice, empty, leftOutNotice, searchBox, showProblem, stepper } from "viewer/widgets.js";

/** A choice between `all` rows and those whose field `name` has one of `values`. */
export function filter(name, label, all, values, text = String) {
  return { name, label, options: [["", all], ...values.map((value) => [value, text(value)])] };
}

export class PagedList {
  query = {};
  rows = [];
  latest = 0;
  body = h(".later");

  /** `draw(rows)` replaces the table. */
  constructor({ path, noun, columns, filters = [], onpick, draw, limit = PAGE_ROWS }) {
    Object.assign(this, { path, noun, columns, onpick, draw, limit });
    this.controls = { q: searchBox(`Search ${noun}`, (q) => this.change({ q })) };
    for (const { name, label, options } of filters) {
      this.controls[name] = choice(label, options, (value) => this.change({ [name]: value }));
    }
    this.pager = stepper("page", (by) => this.change({ offset: Math.max(0, this.offset + by * limit) }));
    const exports = columns && exportButtons(noun, columns, () => loadAll(path, this.query));
    this.element = h(".list", h(".toolbar.sticky", Object.values(this.controls), this.pager, exports), this.body);
  }

  get offset() {
    return Number(this.query.offset) || 0;
  }

  /** Show what an address asks for. */
  update(query) {
    for (const [name, control] of Object.entries(this.controls)) control.value = query[name] ?? "";
    return this.show(query);
  }

  async change(changes) {
    if (!this.element.isConnected) return; // A search is sent after a pause, in which the user may have left.
    remember({ offset: 0, ...changes });
    await this.show({ ...this.query, offset: 0, ...changes });
    scrollBackTo(this.element);
  }

  async show(query) {
    this.query = query;
    const [asked, { offset, limit, noun }] = [++this.latest, this];
    try {
      const { rows, total, leftOut } = await loadPage(this.path, { ...query, offset, limit });
      if (asked !== this.latest) return;
      const end = offset + rows.length;
      const range = rows.length && total > rows.length && `${count(offset + 1)}–${count(end)} of ${count(total)}`;
      this.pager.show(range || `${count(total)} in all`, offset === 0, end >= total);
      this.rows = rows;
      const content = rows.length ? (this.draw?.(rows) ?? this.table()) : empty(`No ${noun}.`);
      fill(this.body, leftOutNotice(leftOut, noun), content);
    } catch (error) {
      if (asked === this.latest) showProblem(this.body, error, () => this.show(query));
    }
  }

  table() {
    const columns = this.columns.map((column) => (column.sort ? this.sortable(column) : column));
    return table(columns, this.rows, { onpick: this.onpick });
  }

  /** A click orders the list by this column, largest first if it holds numbers. The next click turns it round. */
  sortable(column) {
    const [up, down] = [column.sort, `-${column.sort}`];
    const order = { [up]: "ascending", [down]: "descending" }[this.query.sort];
    const rises = order ? order === "descending" : !column.class?.includes("number");
    const turn = async () => {
      await this.change({ sort: rises ? up : down });
      this.body.querySelector("[aria-sort] button")?.focus();
    };
    return { ...column, order, heading: button(column.title, turn, { class: "sort" }) };
  }

  /** Turn to the row with this id, which is at `place`, or else search for it. What the address asked for stands. */
  async showRow(id, place) {
    if (Object.values(this.query).some(Boolean)) return;
    const isShown = () => this.rows.some((row) => row.id === id);
    if (!isShown()) await this.turnTo({ offset: place - (place % this.limit) });
    if (!isShown()) await this.turnTo({ offset: 0, q: id });
  }

  turnTo(query) {
    remember(query);
    return this.update(query);
  }
}
