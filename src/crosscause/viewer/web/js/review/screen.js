// Blind review. The server sends a reviewer only their own answers.

import { load } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { count } from "viewer/format.js";
import { knownAuthor, nameForm, renameButton } from "viewer/review/author.js";
import { Frames } from "viewer/review/frames.js";
import { focusPage, handleKey, keyHelp } from "viewer/review/keys.js";
import { Label } from "viewer/review/label.js";
import { href } from "viewer/route.js";
import { disclosure, empty, meter, pagerAt, prose } from "viewer/widgets.js";

const NEXT_STEP = "Tell whoever gave you the queue. If you worked on a copy of it, send its folder back.";

class Review {
  head = h(".title");

  body = h(".review.with-aside");

  constructor(key, author, queue) {
    Object.assign(this, { path: ["queues", key], author, queue });
  }

  address(item) {
    return href(this.path, { item });
  }

  isLabelled(id) {
    return Object.hasOwn(this.queue.answers, id);
  }

  get done() {
    return this.queue.items.filter((id) => this.isLabelled(id)).length;
  }

  /** The first unlabelled item after the current one, going round. */
  get nextPending() {
    const { items } = this.queue;
    const place = items.indexOf(this.id) + 1;
    return [...items.slice(place), ...items.slice(0, place)].find((id) => !this.isLabelled(id));
  }

  async update({ item: id = this.nextPending }) {
    // The browser's own Back button comes here too, and must not drop a label that could not be saved.
    if (!(await this.leave())) return history.replaceState(null, "", this.address(this.id));
    this.id = id;
    this.label = null;
    this.drawHead();
    if (!id) return this.show(this.finished());
    history.replaceState(null, "", this.address(id));
    const { path, author } = this;
    // The answers are read again, since the same reviewer may have given some in another tab.
    const [item, queue] = await Promise.all([load([...path, "items", id]), load(path, { author })]);
    if (id !== this.id) return;
    this.queue = queue;
    this.drawHead();
    const onsaved = (answers) => {
      this.queue.answers[id] = answers;
      this.drawHead();
    };
    this.frames = new Frames(path, item);
    this.label = new Label({ path, author, item, saved: this.isLabelled(id) ? queue.answers[id] : null, onsaved });
    const instructions =
      queue.instructions &&
      disclosure("Instructions", () => h("p.text-as-written.dim", queue.instructions), !this.done);
    const form = this.label.draw(() => this.advance());
    this.show(this.frames.element, h("aside.card.stack", instructions, form, keyHelp("items", "next unlabelled")));
  }

  show(...content) {
    fill(this.body, content).inert = false;
    focusPage({ top: true });
  }

  /** Until the next item is on screen, keys do nothing: one meant for that item must not relabel this one. */
  async leave() {
    this.body.inert = true;
    const saved = (await this.label?.flush()) ?? true;
    this.body.inert = saved;
    return saved;
  }

  finished() {
    const { items, next_step } = this.queue;
    if (!items.length) return empty("The queue has no items.");
    return h(
      "section.card.stack.finished",
      h("h2", "You have labelled every item."),
      h("p", "Your labels are saved. ", prose(next_step || NEXT_STEP)),
      h("a", { href: this.address(items[0]) }, "Go through them again"),
    );
  }

  drawHead() {
    const { items, title } = this.queue;
    const place = items.indexOf(this.id) + 1;

    fill(
      this.head,
      h("h1", title),
      this.id && pagerAt("item", place, items.length, (by) => this.move(by)),
      meter(this.done / items.length || 0),
      h("span.dim.where", `${count(this.done)} labelled by ${this.author}`),
      renameButton(),
    );
  }

  async move(by) {
    const id = this.queue.items[this.queue.items.indexOf(this.id) + by];
    if (id && (await this.leave())) location.hash = this.address(id);
  }

  async advance() {
    if (this.label.submit() && (await this.leave())) location.hash = this.address(this.nextPending);
  }

  onkey(event) {
    if (this.label) handleKey(event, this);
  }
}

function askName() {
  return new Promise((resolve) => {
    const about = "Your labels are saved under this name. You will see nobody else's.";
    const form = nameForm("Who is reviewing?", about, resolve);
    fill(document.getElementById("page"), h(".sheet", h(".card.sign-in", form)));
    form.querySelector("input").select();
    form.querySelector("input").focus();
  });
}

export async function reviewScreen([key]) {
  const author = knownAuthor() || (await askName());
  const review = new Review(key, author, await load(["queues", key], { author }));
  return {
    title: review.queue.title,
    element: h(".sheet.roomy", review.head, review.body),
    update: (parameters) => review.update(parameters),
    onkey: (event) => review.onkey(event),
  };
}
