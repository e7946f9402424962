// Dropped and chosen files.

import { byId, element, notice, quoted } from "./dom.js";
import { call, latestOnly } from "./server.js";
import { player } from "./video.js";

const VIDEO_NAME = /\.(mp4|m4v|mov|webm|mkv|avi|ogv|mpe?g|pose|npy)$/i;
const megabytes = (bytes) => `${bytes / 1e6} MB`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function acceptFiles(catalogue, currentModel) {
  const restart = latestOnly();
  let lastFile, address;

  function show(status, ...content) {
    byId("file-status").replaceChildren(status);
    byId("file-result").replaceChildren(...content.filter(Boolean));
  }

  function addressOf(blob) {
    URL.revokeObjectURL(address);
    return (address = URL.createObjectURL(blob));
  }

  async function translate(file) {
    const signal = restart();
    const model = currentModel();
    const isVideo = file.type.startsWith("video/") || VIDEO_NAME.test(file.name);
    const most = isVideo ? catalogue.max_video_bytes : catalogue.max_file_bytes;
    const name = () => quoted(file.name);
    if (isVideo && !catalogue.recognizer) {
      return show(notice("error", name(), " is a video, and this server was started without --recognizer."));
    }
    if (file.size > most) {
      return show(notice("error", name(), ` is over the limit of ${megabytes(most)}. Split it into parts.`));
    }
    lastFile = file;
    byId("again").hidden = false;
    show(notice("busy", "Translating ", name(), "…"));
    const options = [["tidy", true], ...new FormData(byId("file-options"))].filter(([, value]) => value);
    const query = [["model", model.name], ["name", file.name], ...(isVideo ? [] : options)];
    try {
      const answer = await call(isVideo ? "videos" : "files", { query, body: file, signal });
      const count = isVideo ? counted(answer.subtitles.length, "subtitle") : counted(answer.sentences, "sentence");
      const checks = answer.notes.length ? ` There ${answer.notes.length > 1 ? "are notes" : "is a note"} to read.` : "";
      const made = isVideo ? player(addressOf(file), answer.subtitles, model, catalogue.low_confidence) : download(answer);
      const tone = checks ? "done warning" : "done";
      show(notice(tone, name(), `: ${count}, by `, quoted(model.name), ".", checks), made, notes(answer.notes));
    } catch (error) {
      if (signal.aborted) return;
      show(notice("error", error.message));
      if (/--(gloss|text|sheet|pause)/.test(error.message)) byId("reading").open = true;
    }
  }

  function download({ name, content }) {
    const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
    // Never a type that a browser would show as a page.
    const href = addressOf(new Blob([bytes], { type: "application/octet-stream" }));
    return element("a", { class: "primary", href, download: name }, "Download ", quoted(name));
  }

  const kinds = `Lines of glosses, a table or an ELAN file, up to ${megabytes(catalogue.max_file_bytes)}.`;
  const video = catalogue.recognizer ? ` Or a video, up to ${megabytes(catalogue.max_video_bytes)}.` : "";
  byId("kinds").textContent = kinds + video;

  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) translate(target.files[0]);
    target.value = ""; // So that the same file can be chosen again.
  });
  byId("file-options").addEventListener("submit", (event) => {
    event.preventDefault();
    if (lastFile) translate(lastFile);
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").classList.toggle("over", kind === "dragover");
      if (kind !== "drop") return;
      const { files } = event.dataTransfer;
      if (files.length === 1) translate(files[0]);
      else show(notice("error", "Drop one file at a time."));
      byId("files").scrollIntoView({ block: "nearest" });
    });
  }
}

function notes(messages) {
  return messages.length > 0 && element("ul", { id: "notes" }, messages.map((text) => element("li", {}, text)));
}
