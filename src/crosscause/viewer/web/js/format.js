export const NOTHING = "–";

export const missing = (value) => value === null || value === undefined;

export const count = (value) => value.toLocaleString("en-US");
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const firstLine = (text) => text.trimStart().split("\n", 1)[0];

/** A half goes to the even digit, as it does in the terminal. */
export function percent(share, digits = 1) {
  if (missing(share)) return NOTHING;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
  return `${(100 * share).toLocaleString("en-US", options)}%`;
}

export function compact(value) {
  if (missing(value)) return NOTHING;
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

export function dollars(amount) {
  if (missing(amount)) return "unknown";
  if (amount > 0 && amount < 0.0001) return "<$0.0001";
  const digits = amount >= 0.1 ? 2 : amount ? 4 : 0;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

const UNITS = [
  ["d", 864e5, 2],
  ["h", 36e5, 2],
  ["min", 6e4, 2],
  ["s", 1e3, 1],
  ["ms", 1, 1],
  ["µs", 1e-3, 0],
];

export function duration(ms) {
  if (missing(ms)) return NOTHING;
  const [unit, size] = UNITS.find(([, size, least]) => Math.abs(ms) >= size * least);
  return `${Number((ms / size).toPrecision(3))} ${unit}`;
}

/** A time since the start of the journey, as exact as `step` milliseconds call for. */
export function moment(ms, step = 1) {
  if (missing(ms)) return NOTHING;
  if (Math.abs(ms) >= 36e5 && step >= 6e4) return duration(ms);
  return `${(ms / 1000).toFixed(Math.min(6, Math.max(0, 3 - Math.floor(Math.log10(step)))))} s`;
}

/** A Unix time in milliseconds, as log systems take it. */
export const utc = (ms) => new Date(ms).toISOString();
export const timeOfDay = (ms) => (missing(ms) ? NOTHING : utc(ms).slice(11, -1));

/** The same moment in the reader's own zone, unless that is UTC. */
export function localTime(ms) {
  const options = { dateStyle: "short", timeStyle: "long" };
  return new Date(ms).getTimezoneOffset() !== 0 && new Date(ms).toLocaleString("sv-SE", options);
}

/** Round values that divide a range into about so many parts. */
export function ticks(low, high, parts) {
  const rough = (high - low) / parts || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
  return { step, values };
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[[\]{},:]|\s+/g;
const DEEPEST_INDENT = 20;

/** Indent JSON. Only its spacing changes: parsing it would round numbers, and reorder or drop keys. */
export function readable(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = (by) => `\n${"  ".repeat(Math.min((depth += by), DEEPEST_INDENT))}`;
  return text.replace(JSON_TOKEN, (token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    if (token === ",") return token + newLine(0);
    return token === ":" ? ": " : token.trim();
  });
}
