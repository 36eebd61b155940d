// Elements are built from nodes and never from markup, so recorded text stays text.

const present = (child) => child !== null && child !== undefined && child !== false && child !== "";

function build(create, selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name === "class") classes.push(value);
    else if (name === "style") Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  if (classes.length) element.setAttribute("class", classes.join(" "));
  return fill(element, ...rest);
}

/** h("a.chip", {href}, "text", [more, children]). Empty children and attributes are dropped. */
export const h = (...given) => build((tag) => document.createElement(tag), ...given);
export const svg = (...given) => build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), ...given);

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity).filter(present)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** A plain key, pressed anywhere but in a field that has its own use for it. */
export function isShortcut(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea"));
}

export const percentOf = (share) => `${(100 * share).toFixed(3)}%`;

/** Scroll up to an element whose top has been scrolled past. */
export function scrollBackTo(element) {
  const scroller = element.closest(".pane, #page");
  if (scroller)
    scroller.scrollTop -= Math.max(0, scroller.getBoundingClientRect().top - element.getBoundingClientRect().top);
}

/** Bring an element into view inside its own pane, without scrolling the page around it. */
export function reveal(element, pane) {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const covered = Math.max(0, ...[...pane.querySelectorAll(".sticky")].map((head) => head.offsetHeight));
  if (pane.scrollHeight <= pane.clientHeight) element.scrollIntoView({ block: "nearest" });
  else if (inner.top < outer.top + covered || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - (covered + outer.height) / 2;
  }
}
