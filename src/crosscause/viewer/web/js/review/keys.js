// The keys of a screen that shows one item's steps and its label.

import { h } from "viewer/dom.js";

export function keyHelp(items, enter) {
  const keys = { "← →": "steps", "↑ ↓": items, ...(enter && { Enter: enter, "/": "write" }) };
  const help = ([key, meaning]) => h("span", h("kbd", key), meaning);
  return h(".keys", Object.entries(keys).map(help));
}

/** The screen has `body`, `frames`, `move(by)`, `advance()` and, if its item can be labelled, `label`. */
export function handleKey(event, screen) {
  if (screen.body.inert) return;
  const [frames, form, advance] = [screen.frames, screen.label?.form, () => screen.advance()];
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.matches("input")) return;
  const writing = event.target.matches("textarea");
  const tabbedTo = event.target.matches(":is(button, a, summary):focus-visible");
  const actions = writing
    ? { Escape: () => focusPage(), Enter: !event.shiftKey && advance }
    : {
        ArrowLeft: () => frames.move(-1),
        ArrowRight: () => frames.move(1),
        Home: () => frames.move(-Infinity),
        End: () => frames.move(Infinity),
        ArrowUp: () => screen.move(-1),
        ArrowDown: () => screen.move(1),
        Enter: !tabbedTo && advance,
        "/": () => form?.element.querySelector("textarea")?.focus(),
      };
  const action = actions[event.key];
  if (action) action();
  if (action || (!writing && form?.press(event.key))) event.preventDefault();
}

/** Page Down and Space scroll what has the focus. */
export function focusPage(options = {}) {
  const page = document.getElementById("page");
  page.focus({ preventScroll: true });
  if (options.top) page.scrollTop = 0;
}
