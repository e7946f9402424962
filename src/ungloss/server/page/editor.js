// The box for glosses: completion, and marks that lie behind the typed text.

import { announce, byId, element } from "./dom.js";

const MOST_COMPLETIONS = 6;
const loosely = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toUpperCase();

export class Editor {
  #box = byId("glosses");
  #list = byId("completions");
  #vocabulary = [];
  #offered = [];
  #active = -1;
  #onChange;

  // `onChange(settled)` is told whether the text is worth translating, or ends in half a gloss.
  constructor(onChange) {
    this.#onChange = onChange;
    this.#box.addEventListener("input", () => {
      const { typed } = this.#atCaret();
      this.#offer(this.#matches(typed));
      this.mark([]);
      onChange(!this.#offered.length || loosely(this.#offered[0]) === loosely(typed));
    });
    this.#box.addEventListener("keydown", (event) => this.#press(event));
    this.#box.addEventListener("click", () => this.close());
    // After the click that took the focus, so that nothing moves under the pointer.
    document.addEventListener("click", (event) => event.target === this.#box || this.close());
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
  }

  get text() {
    return this.#box.value;
  }

  set text(value) {
    this.#box.value = value;
    this.close();
    this.mark([]);
  }

  set vocabulary(glosses) {
    this.#vocabulary = glosses.map((gloss) => ({ gloss, key: loosely(gloss) }));
  }

  focus() {
    this.#box.focus();
  }

  close() {
    this.#offer([]);
  }

  replace(gloss, other) {
    this.text = this.text.replace(/\S+/g, (typed) => (typed === gloss ? other : typed));
  }

  // `marks` has the text and class of each gloss that the model read, in order. Clean-up may have dropped others.
  mark(marks) {
    let next = 0;
    const parts = this.text.split(/(\s+)/).map((part) => {
      if (part !== marks[next]?.text) return part;
      return element("mark", { class: marks[next++].style }, part);
    });
    byId("marks").replaceChildren(...parts, "\u200b"); // Without a last character, a final empty line has no height.
  }

  #atCaret() {
    const caret = this.#box.selectionStart;
    const typed = this.text.slice(0, caret).split(/\s/).at(-1);
    return { typed, start: caret - typed.length, end: caret + this.text.slice(caret).split(/\s/, 1)[0].length };
  }

  #matches(typed) {
    const wanted = loosely(typed);
    if (!wanted) return [];
    const rank = ({ key }) => (key === wanted ? 0 : key.startsWith(wanted) ? 1 : 2);
    const found = this.#vocabulary.filter(({ key }) => key.includes(wanted)).sort((a, b) => rank(a) - rank(b));
    return found.slice(0, MOST_COMPLETIONS).map(({ gloss }) => gloss);
  }

  #offer(glosses) {
    if (glosses.length && !this.#offered.length) announce("There are completions. Press Down Arrow for them.");
    this.#offered = glosses;
    const option = (gloss, place) =>
      element("li", { id: `completion-${place}`, role: "option", dir: "auto", click: () => this.#take(gloss) }, gloss);
    this.#list.replaceChildren(...glosses.map(option));
    this.#list.hidden = !glosses.length;
    this.#activate(-1);
  }

  #activate(place) {
    this.#active = place;
    [...this.#list.children].forEach((option, own) => option.setAttribute("aria-selected", own === place));
    if (place < 0) this.#box.removeAttribute("aria-activedescendant");
    else this.#box.setAttribute("aria-activedescendant", `completion-${place}`);
  }

  #take(gloss) {
    const { start, end } = this.#atCaret();
    this.#box.setRangeText(`${gloss} `, start, this.text[end] === " " ? end + 1 : end, "end");
    this.close();
    this.mark([]);
    this.#onChange(true);
  }

  #press(event) {
    if (event.isComposing) return; // These keys belong to an input method.
    const count = this.#offered.length;
    if (event.key === "Enter" && this.#active >= 0) this.#take(this.#offered[this.#active]);
    else if (event.key === "Enter") this.#box.form.requestSubmit();
    else if (event.key === "ArrowDown" && count) this.#activate((this.#active + 1) % count);
    else if (event.key === "ArrowUp" && count) this.#activate((Math.max(this.#active, 0) + count - 1) % count);
    else {
      if (["Escape", "Tab", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) this.close();
      return;
    }
    event.preventDefault();
  }
}
