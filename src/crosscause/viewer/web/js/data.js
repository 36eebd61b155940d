// Where documents come from: the server, or the report file itself. No other module knows which.

import { matches, wordsOf } from "viewer/search.js";

export const settings = JSON.parse(document.getElementById("settings").textContent);
export const PAGE_ROWS = 100;
const MOST_ROWS_AT_ONCE = 5000;
const LISTS_OF_RECORDS = ["logs", "console", "storage", "changes"];

const elements = new Map([...document.querySelectorAll("script[data-path]")].map((e) => [e.dataset.path, e]));
const parsed = new Map();
const address = (path) => path.map(encodeURIComponent).join("/");

export class LeftOut extends Error {
  constructor() {
    super("This report leaves this out. `crosscause view` shows it.");
  }
}

function embedded(path) {
  const key = address(path);
  if (!parsed.has(key) && elements.has(key)) parsed.set(key, JSON.parse(elements.get(key).textContent));
  return parsed.get(key);
}

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The viewer does not answer. Start `crosscause view` again.");
  });
  const body = await response.json().catch(() => ({ error: "The viewer failed. Its terminal says why." }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export async function load(path, parameters = {}) {
  if (settings.served) return ask(`api/${address(path)}?${new URLSearchParams(parameters)}`);
  const found = embedded(path);
  if (found === undefined) throw new LeftOut();
  return found;
}

/** One record of a case: {record, tree}. A report holds most of them only as rows of its trees and lists. */
export async function loadRecord(casePath, id) {
  const path = [...casePath, "evidence", id];
  if (settings.served || embedded(path)) return load(path);
  const recordIn = (...part) => embedded([...casePath, ...part])?.rows.find((row) => row.id === id);
  const prefix = `${address([...casePath, "trees"])}/`;
  const trees = [...elements.keys()].filter((key) => key.startsWith(prefix));
  const tree = trees.map((key) => decodeURIComponent(key.slice(prefix.length))).find((name) => recordIn("trees", name));
  const record = tree ? recordIn("trees", tree) : LISTS_OF_RECORDS.map((name) => recordIn(name)).find(Boolean);
  if (!record) throw new LeftOut();
  return { record, tree };
}

export function save(path, content) {
  const headers = { "content-type": "application/json" };
  return ask(`api/${address(path)}`, { method: "POST", headers, body: JSON.stringify(content) });
}

/** One page of a list: {rows, total}, and in a report `leftOut`, the rows that it does not hold. */
export async function loadPage(path, { offset = 0, limit = PAGE_ROWS, q = "", sort = "", ...filters } = {}) {
  const chosen = Object.entries(filters).filter(([, value]) => value);
  const list = await load(path, { offset, limit, q, sort, ...Object.fromEntries(chosen) });
  if (settings.served) return list;
  const words = wordsOf(q);
  const rows = list.rows.filter(
    (row) => chosen.every(([name, wanted]) => holds(row[name], wanted)) && matches(row, words),
  );
  if (sort) rows.sort(byField(sort.replace(/^-/, ""), sort.startsWith("-") ? -1 : 1));
  return { rows: rows.slice(offset, offset + limit), total: rows.length, leftOut: list.total - list.rows.length };
}

/** Rows that lack the field come last in both directions. */
function byField(name, direction) {
  const lacks = (row) => row[name] === null || row[name] === undefined;
  return (a, b) => lacks(a) - lacks(b) || direction * ((a[name] > b[name]) - (a[name] < b[name]));
}

function holds(value, wanted) {
  if (Array.isArray(value)) return value.includes(wanted);
  return value && typeof value === "object" ? Object.hasOwn(value, wanted) : value === wanted;
}

/** Undefined if a report left the image out. */
export function imageUrl(path) {
  return settings.served ? `api/${address(path)}` : embedded(path);
}

/** All the rows of a list. */
export async function loadAll(path, query = {}) {
  let [rows, page] = [[], null];
  do {
    page = await loadPage(path, { ...query, offset: rows.length, limit: MOST_ROWS_AT_ONCE });
    rows = rows.concat(page.rows);
  } while (page.rows.length && rows.length < page.total);
  return rows;
}

/** Text that outlives the page where the browser allows it. "" forgets it, and `perTab` keeps it from other tabs. */
export function remembered(name, value, { perTab } = {}) {
  try {
    const storage = perTab ? sessionStorage : localStorage;
    if (value === "") storage.removeItem(`crosscause.${name}`);
    else if (value !== undefined) storage.setItem(`crosscause.${name}`, value);
    return storage.getItem(`crosscause.${name}`);
  } catch {
    return value ?? null;
  }
}
