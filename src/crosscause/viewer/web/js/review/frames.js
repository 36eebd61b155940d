// What is reviewed: the item's own sections, and its steps one at a time.

import { imageUrl } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { focusPage } from "viewer/review/keys.js";
import { block, button, picture, section } from "viewer/widgets.js";

const SHORT_TEXT = 60;
const SIDE_BY_SIDE = ["Final answer", "The checker wants"];
// With more sections above them, the steps would start below the window.
const SECTIONS_ABOVE = 4;

const sections = (entries) => entries.map(([title, text]) => section(title, block(text)));
const isCompared = ([title]) => SIDE_BY_SIDE.includes(title);
const isShort = (entry) => entry[1].length <= SHORT_TEXT && !entry[1].includes("\n") && !isCompared(entry);

function expander() {
  const toggle = ({ target }) => {
    target.textContent = target.closest(".brief").classList.toggle("whole") ? "Show less" : "Show in full";
    focusPage();
  };
  return button("Show in full", toggle, { class: "quiet where" });
}

/** The card above the steps, and the one below them. */
function briefs({ title, sections: texts }) {
  const entries = Object.entries(texts);
  const short = entries.filter(isShort).map(([name, text]) => h("span", h("span.dim", name), h("strong", text)));
  const compared = SIDE_BY_SIDE.filter((name) => name in texts).map((name) => [name, texts[name]]);
  const long = entries.filter((entry) => !isShort(entry) && !isCompared(entry));
  const room = compared.length ? 1 : SECTIONS_ABOVE;
  const grid = (part, classes) => part.length > 0 && h(".long", { class: classes }, sections(part));
  const isCut = [...long.slice(0, room), ...compared].some(
    ([, text]) => text.length > 200 || text.split("\n").length > 5,
  );
  return [
    h(
      "section.card.stack.brief",
      h(".title", h("h2", title), isCut && expander()),
      short.length > 0 && h(".short", short),
      grid(long.slice(0, room)),
      grid(compared, "compared"),
    ),
    long.length > room && h("section.card.stack.further", sections(long.slice(room))),
  ];
}

/** A run's steps go by their own numbers, from 0 for its start. Other frames are counted. */
function numberOf(frame, place) {
  return frame.title === "Start" ? 0 : Number(frame.title.match(/^Step (\d+)$/)?.[1] ?? place + 1);
}

export class Frames {
  /** `path` is the queue or the audit. `notesOn(number)` gives what to show above a step, and `onshow` is told of it. */
  constructor(path, item, { notesOn = () => [], onshow } = {}) {
    Object.assign(this, { path, notesOn, frames: item.frames, place: 0, stage: h("section.card.stage") });
    this.numbers = item.frames.map(numberOf);
    const [above, below] = briefs(item);
    this.element = h(".subject", above, item.frames.length > 0 && this.stage, below);
    this.move(0);
    this.onshow = onshow;
  }

  move(by) {
    if (this.frames.length) this.show(Math.min(this.frames.length - 1, Math.max(0, this.place + by)));
  }

  /** Show the step with this number, or the last one before it. */
  showStep(number) {
    this.move(this.numbers.findLastIndex((other) => other <= number) - this.place);
  }

  show(place) {
    const frame = this.frames[(this.place = place)];
    const stop = (other, n) =>
      button(this.numbers[n] || "Start", () => this.show(n), {
        title: other.title,
        class: this.notesOn(this.numbers[n]).length > 0 && "noted",
        "aria-current": n === place && "step",
      });
    const images = frame.images.map((name) => picture(imageUrl([...this.path, "images", name]), frame.title));
    const stops = h(".stops", this.frames.map(stop));
    fill(
      this.stage,
      h("header", h("h2", frame.title), stops),
      this.notesOn(this.numbers[place]),
      h(
        ".frame-content",
        images.length > 0 && h(".images.stack", images),
        Object.keys(frame.sections).length > 0 && h(".texts.stack", sections(Object.entries(frame.sections))),
      ),
    );
    stops.scrollTop = stops.children[place].offsetTop;
    this.onshow?.(this.numbers[place]);
  }
}
