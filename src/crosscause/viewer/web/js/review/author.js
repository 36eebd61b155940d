// Who is labelling. Each tab has its own name, so that a second reviewer's tab never changes the first one's.

import { remembered, settings } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { button } from "viewer/widgets.js";

const PER_TAB = { perTab: true };

export const knownAuthor = () => settings.author || remembered("author", undefined, PER_TAB);

/** A form that asks for the name, and calls `onname` with it. */
export function nameForm(title, about, onname) {
  const attributes = { required: true, maxlength: 200, pattern: ".*\\S.*", "aria-label": "Your name" };
  const input = h("input", { ...attributes, placeholder: "Your name", value: remembered("author") });
  const onsubmit = (event) => {
    event.preventDefault();
    const name = input.value.trim();
    remembered("author", name);
    remembered("author", name, PER_TAB);
    onname(name);
  };
  return h("form.stack", { onsubmit }, h("h2", title), h("p.dim", about), input, h("button.primary", "Start"));
}

export function renameButton() {
  const rename = () => {
    remembered("author", "");
    remembered("author", "", PER_TAB);
    location.reload();
  };
  return !settings.author && button("Not you?", rename, { class: "quiet" });
}
