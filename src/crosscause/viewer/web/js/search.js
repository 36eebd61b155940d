// The rule of viewer/search.py, for the rows that a report holds.

const MOST_WORDS = 20;

const folded = (text) => text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");

export const wordsOf = (query) => folded(query).split(/\s+/).filter(Boolean).slice(0, MOST_WORDS);

function texts(value, name) {
  if (!value || typeof value !== "object") return typeof value === "string" ? [value] : [];
  return Object.entries(value).flatMap(([key, inner]) => [name === "attributes" ? key : "", ...texts(inner, key)]);
}

export function matches(row, words) {
  if (!words.length) return true;
  const text = folded(row.search_text ?? [row.status || "", row.http_status || "", ...texts(row)].join(" "));
  return words.every((word) => text.includes(word));
}
