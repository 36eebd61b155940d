// One author's label of one item. It is saved the moment it is complete, and kept in the browser until then.

import { remembered, save } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { Form } from "viewer/review/form.js";
import { button, problem } from "viewer/widgets.js";

const TYPING_PAUSE_MS = 400;

export class Label {
  status = h("p.status.dim", { role: "status" });
  saving = Promise.resolve(true);
  unsent = null;

  /** `path` is the queue or the audit, `saved` the answers on disk, and `onsaved` is told of new ones. */
  constructor({ path, author, item, saved, onsaved }) {
    Object.assign(this, { path, author, item, saved, onsaved });
    this.draftName = `draft.${JSON.stringify([...path, author, item.id])}`;
    const draft = JSON.parse(remembered(this.draftName));
    this.form = new Form(item.questions, draft ?? saved, (how) => this.changed(how));
    this.isRestored = Boolean(draft);
    if (draft) this.say(this.stillToAnswer ?? "Not saved yet. Press Enter to save it.");
    else this.say(saved ? "Saved" : "Not labelled yet", Boolean(saved));
    window.onbeforeunload = (event) => {
      if (this.unsent) event.preventDefault();
    };
  }

  /** The questions, and below them the state of saving beside the button that calls `advance`. */
  draw(advance) {
    const next = button("Next", advance, { class: "primary" });
    return [this.form.element, h("footer", this.status, next)];
  }

  get stillToAnswer() {
    const missing = this.form.unanswered;
    return missing && `Still to answer: ${missing.prompt}${this.saved ? " Your earlier label stands." : ""}`;
  }

  say(content, isSaved = false) {
    fill(this.status, content).dataset.saved = isSaved;
  }

  changed({ typing } = {}) {
    this.isRestored = false;
    remembered(this.draftName, JSON.stringify(this.form.answers));
    this.say(this.stillToAnswer ?? "Saving…");
    this.unsent = !this.form.unanswered && { ...this.form.answers };
    clearTimeout(this.timer);
    if (typing) this.timer = setTimeout(() => this.flush(), TYPING_PAUSE_MS);
    else this.flush();
  }

  /** Save what is on screen, or else say what it lacks. Returns whether it is complete. */
  submit() {
    if (this.isRestored || this.form.unanswered) this.changed();
    return !this.form.unanswered;
  }

  /** Answers are sent one after another, so that the last ones given stand. Resolves to success. */
  flush() {
    const answers = this.unsent;
    if (!answers) return this.saving.then(() => !this.unsent);
    this.unsent = null;
    const send = async () => {
      try {
        const label = { item_id: this.item.id, author: this.author, answers };
        this.saved = (await save([...this.path, "labels"], label)).answers;
        if (this.saving === sending && !this.unsent && !this.form.unanswered) {
          remembered(this.draftName, "");
          this.say("Saved", true);
        }
        this.onsaved?.(this.saved);
        return true;
      } catch (error) {
        if (this.saving === sending) this.unsent ||= answers;
        this.say(problem(new Error(`Not saved. ${error.message} This browser keeps your answers; Enter tries again.`)));
        return false;
      }
    };
    const sending = (this.saving = this.saving.then(send));
    return sending;
  }
}
