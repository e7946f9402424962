// A video with its subtitles, and the same as a transcript. It plays from the user's own copy.

import { band } from "./confidence.js";
import { element, notice, quoted, written } from "./dom.js";

const DOUBT = "[?]";
const MISSED = "This signing was not recognised.";
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const asCueText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // A cue is WebVTT markup.

export function player(source, subtitles, model, low) {
  const video = element("video", { src: source, controls: "", playsinline: "", "aria-label": "Your video" });
  video.addEventListener("error", () => {
    video.replaceWith(notice("plain", "This browser cannot play the file, so here is only its transcript."));
  });
  const track = video.addTextTrack("subtitles", "Machine translation", written(model).lang);
  track.mode = "showing";

  const rows = subtitles.map(({ start, end, glosses, text, confidence }) => {
    const { level, name } = band(confidence, low, true); // The glosses themselves may be wrong.
    const seek = () => (video.currentTime = start);
    const row = element(
      "li",
      { class: level },
      element("button", { type: "button", class: "chip", "aria-label": `Go to ${clock(start)}`, click: seek }, clock(start)),
      element("p", written(model), text),
      element("p", { class: "soft" }, element("b", {}, text ? name : "No translation"), " · ", glosses ? quoted(glosses) : MISSED),
    );
    track.addCue(new VTTCue(start, end, asCueText(level === "low" ? `${DOUBT} ${text}` : text)));
    return row;
  });
  video.addEventListener("timeupdate", () => {
    const now = subtitles.findLastIndex(({ start, end }) => start <= video.currentTime && video.currentTime < end);
    rows.forEach((row, place) => (row.ariaCurrent = place === now ? "true" : null));
  });
  const caution = `Signs can be misread before they are translated, so check the glosses too. ${DOUBT} marks low confidence.`;
  return element(
    "div",
    {},
    video,
    notice("warning", rows.length ? caution : "No sign was recognised in this video."),
    element("ol", { id: "transcript", "aria-label": "Transcript" }, rows),
  );
}
