// Elements are built from text nodes and never from markup, so whatever a user or a model wrote stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export const unseen = (text) => element("span", { class: "unseen" }, text);

export const notice = (kind, ...children) => element("p", { class: `notice ${kind}` }, children);

// A gloss or a file's name within an English sentence, whichever way it is written.
export const quoted = (text) => element("bdi", { translate: "no" }, text);

// Attributes for a model's own text. An empty language tells a screen reader that it is not known to be English.
export function written(model) {
  const code = model.language.match(/^[a-z]{2,3}(?![a-z])/i);
  return { dir: "auto", lang: code ? code[0] : "", translate: "no" };
}

export function announce(message) {
  byId("announcer").textContent = message;
}
