// Joins the parts: signing in, choosing a model, and translating what is typed.

import { byId, element, notice } from "./dom.js";
import { Editor } from "./editor.js";
import { acceptFiles } from "./files.js";
import { marksOf, showError, showExplanation, showNothing, showWaiting } from "./result.js";
import { call, latestOnly, useToken } from "./server.js";

const PAUSE_MILLISECONDS = 300;
const restart = latestOnly();
let catalogue, model, timer;

const editor = new Editor((settled) => {
  abandon();
  if (settled) timer = setTimeout(translate, PAUSE_MILLISECONDS);
});

// An earlier answer must never pass for that of the present text.
function abandon() {
  clearTimeout(timer);
  showWaiting();
  return restart();
}

async function translate() {
  const signal = abandon();
  const glosses = editor.text.trim();
  if (!glosses) return showNothing();
  if (glosses.includes("\n")) {
    return showError("This box takes one sentence, on one line. For several, save them in a file and drop it here.");
  }
  try {
    const body = JSON.stringify({ model: model.name, glosses: glosses.toWellFormed() });
    const explanation = await call("explain", { body, signal });
    editor.mark(marksOf(explanation));
    showExplanation(explanation, model, catalogue.low_confidence, (gloss, other) => {
      editor.replace(gloss, other);
      editor.focus(); // The button that had the focus is about to go.
      translate();
    });
  } catch (error) {
    if (!signal.aborted) showError(error.message);
  }
}

function start(text) {
  editor.text = text;
  translate();
}

async function choose(name) {
  const wasExample = model?.examples.includes(editor.text);
  model = catalogue.models.find((each) => each.name === name);
  for (const field of ["domain", "data", "terms"]) byId(field).textContent = model[field];
  byId("limits").replaceChildren(...model.limits.map((limit) => element("li", { dir: "auto" }, limit)));
  const example = (text) => element("button", { type: "button", class: "chip", dir: "auto", click: () => start(text) }, text);
  byId("examples").replaceChildren(...model.examples.map(example));
  editor.vocabulary = [];
  start(wasExample && !model.examples.includes(editor.text) ? "" : editor.text);
  try {
    const { glosses } = await call("glosses", { query: { model: name } });
    if (model.name === name) editor.vocabulary = glosses;
  } catch (error) {
    showError(error.message);
  }
}

async function open(token) {
  useToken(token);
  byId("page-error").replaceChildren();
  try {
    catalogue = await call("models");
  } catch (error) {
    const locked = error.status === 401;
    byId("sign-in").hidden = !locked;
    if (locked) byId("token").focus();
    if (token || !locked) byId("page-error").append(notice("error", locked ? "That token is wrong." : error.message));
    return;
  }
  byId("sign-in").hidden = true;
  byId("app").hidden = false;
  if (token) editor.focus();
  byId("model").replaceChildren(...catalogue.models.map(({ name }) => new Option(name, name)));
  acceptFiles(catalogue, () => model);
  choose(catalogue.models[0].name);
}

byId("model").addEventListener("change", ({ target }) => choose(target.value));
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  editor.close();
  translate();
});
byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  await open(byId("token").value.trim());
  event.submitter.disabled = false;
});
open(null);
