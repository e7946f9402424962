// One sentence's translation, with every reason to doubt it.

import { band } from "./confidence.js";
import { announce, byId, element, notice, quoted, unseen, written } from "./dom.js";

const HUES = 4;
const hue = (place) => `hue-${place % HUES}`;

// What is out of date fades, and a screen reader no longer finds it.
export function showWaiting() {
  byId("result").inert = byId("confidence").inert = true;
}

export function showNothing() {
  show(null, element("p", { class: "placeholder" }, "Type glosses above, or start from an example."));
}

export function showError(message) {
  show(null, notice("error", message));
  announce(message);
}

export function showExplanation({ translation, glosses, words }, model, low, onReplace) {
  const doubts = doubtsOf(glosses, onReplace);
  const told = doubts.map((doubt) => doubt.firstChild.textContent).join(" ");
  if (!translation.text) {
    const message = "There is no translation: the model knows none of these glosses.";
    show(null, element("p", { class: "placeholder" }, message), ...doubts);
    announce(`${message} ${told}`);
    return;
  }
  const confidence = band(translation.confidence, low, doubts.length > 0);
  const rough = model.calibrated ? "" : " This model’s confidence is only a rough guess.";
  show(
    confidence,
    element("p", { id: "text", ...written(model) }, translation.text),
    notice(confidence.level === "low" ? "warning" : "plain", confidence.advice, rough),
    ...doubts,
    ...links(words, glosses, model, translation.text),
    ...alternatives(translation.alternatives, model),
  );
  announce(`${confidence.name}. ${translation.text} ${told}`);
}

// How the editor should mark each gloss.
export function marksOf({ glosses, words }) {
  const linked = new Map(words.filter((word) => word.attested).flatMap((w) => w.glosses.map((g) => [g, w.glosses[0]])));
  return glosses.map(({ text, known, left_out }, place) => ({
    text,
    style: !known ? "unknown" : left_out ? "left-out" : linked.has(place) ? hue(linked.get(place)) : "",
  }));
}

function show(confidence, ...content) {
  const badge = byId("confidence");
  badge.hidden = !confidence;
  if (confidence) {
    badge.className = confidence.level;
    badge.title = "The expected likeness (chrF) to a person’s translation, from 0 to 1";
    const bars = element("span", { class: "bars", "aria-hidden": true }, [1, 2, 3].map(() => element("i")));
    badge.replaceChildren(bars, element("b", {}, confidence.name), " ", element("span", {}, confidence.figure));
  }
  byId("result").inert = badge.inert = false;
  byId("answer").className = confidence?.level ?? "";
  byId("result").replaceChildren(...content);
}

function doubtsOf(glosses, onReplace) {
  const distinct = (test) => glosses.filter(test).filter((g, n, all) => all.findIndex((h) => h.text === g.text) === n);
  const listed = (some) => some.map(({ text }, place) => [place ? ", " : "", quoted(text)]);
  const warn = (said, ...rest) => notice("warning", element("span", {}, said), rest);
  const offer = (gloss) => (other) =>
    element("button", { type: "button", class: "chip", dir: "auto", click: () => onReplace(gloss, other) }, other);

  const doubts = distinct((gloss) => !gloss.known && gloss.nearest.length).map((gloss) =>
    warn(["The model does not know ", listed([gloss]), ". "], "Did you mean ", gloss.nearest.map(offer(gloss.text))),
  );
  const strange = distinct((gloss) => !gloss.known && !gloss.nearest.length);
  if (strange.length) doubts.push(warn(["The model does not know ", listed(strange), "."]));
  const lost = distinct((gloss) => gloss.left_out);
  if (lost.length) doubts.push(warn(["It lacks the usual word for ", listed(lost), ", so a fact may be lost."]));
  return doubts;
}

function links(words, glosses, model, text) {
  const groups = [];
  for (const word of words.filter((word) => /[\p{L}\p{N}]/u.test(word.text))) {
    const last = groups.at(-1);
    if (last?.attested === word.attested && `${last.glosses}` === `${word.glosses}`) last.text += ` ${word.text}`;
    else groups.push({ ...word });
  }
  if (!groups.length) return [];
  const item = ({ text, glosses: places, attested }) => {
    const from = places.map((place) => glosses[place].text).join(" ");
    const source = from
      ? [unseen(attested ? " from " : " perhaps from "), quoted(from), !attested && element("i", { "aria-hidden": true }, "?")]
      : [unseen(" from "), "no gloss"];
    return element(
      "li",
      { class: attested ? hue(places[0]) : "guess" },
      element("span", { class: "word", ...written(model) }, text),
      element("span", { class: "source" }, source),
    );
  };
  // The list runs the way of the sentence, whichever way the glosses are written.
  const list = element("ol", { id: "links", dir: direction(text) }, groups.map(item));
  const key = "Dashed words are not known to stand for any of your glosses. They may be grammar, or invented.";
  return [
    element("h3", {}, "Where each word came from"),
    list,
    ...(groups.some((group) => !group.attested) ? [element("p", { class: "soft" }, key)] : []),
  ];
}

function direction(text) {
  return element("p", { dir: "auto" }, text).matches(":dir(rtl)") ? "rtl" : "ltr";
}

function alternatives(others, model) {
  if (!others.length) return [];
  const items = others.map(({ text }) => element("li", written(model), text));
  return [element("h3", {}, "Other translations that it considered"), element("ul", { id: "alternatives" }, items)];
}
