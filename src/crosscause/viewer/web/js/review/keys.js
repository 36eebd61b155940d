// The keys of a screen that shows one item's steps and its label.

import { h } from "viewer/dom.js";

export function keyHelp(items, enter) {
  const keys = [
    ["← →", "steps"],
    ["↑ ↓", items],
    ...(enter
      ? [
          ["Enter", enter],
          ["/", "write"],
        ]
      : []),
  ];
  return h(
    ".keys",
    keys.map(([key, meaning]) => h("span", h("kbd", key), meaning)),
  );
}

/** `move` is given -1 or 1, and `advance` is Enter. `form` is absent where nothing can be labelled. */
export function handleKey(event, { frames, form, move, advance }) {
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
        ArrowUp: () => move(-1),
        ArrowDown: () => move(1),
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
