// A finished transcript: showing it, correcting it and downloading it.

import { post } from "./api.js";
import { byId, element } from "./dom.js";
import { save } from "./saved.js";
import * as transcript from "./transcript.js";

/** {id, fileName, task, duration, segments}, as the model heard it. */
let heard = null;
/** {id, texts, isDownloaded}, with the texts by segment. localStorage has them at once, so no keystroke is lost. */
let changes = null;
let isCorrecting = false;

const showError = (error) => (byId("error").textContent = error.message);
const segments = () => heard.segments.map((segment, index) => ({ ...segment, text: changes.texts[index] ?? segment.text }));

function update(more) {
  localStorage.setItem("corrections", JSON.stringify(Object.assign(changes, more)));
}

/** The server gives corrected words their times, and lays out the cues. */
async function layOut() {
  const sent = segments().map(({ text, start, end, words, language, speaker }) => ({ text, start, end, words, language, speaker }));
  return (await post("v1/audio/subtitles", { task: heard.task, duration: heard.duration, segments: sent })).json();
}

async function show() {
  byId("correct").textContent = isCorrecting ? "Done" : "Correct";
  byId("hint").textContent = isCorrecting ? "Choose a time, or press Enter, to hear a line." : "Choose a word to hear it.";
  byId("downloads").hidden = heard.segments.length === 0;
  if (isCorrecting) {
    transcript.showFields(segments(), (index, text) => update({ texts: { ...changes.texts, [index]: text }, isDownloaded: false }));
    return;
  }
  const shown = heard;
  const timed = Object.keys(changes.texts).length > 0 ? (await layOut()).segments : heard.segments;
  if (shown === heard && !isCorrecting) transcript.showWords(timed);
}

/** Takes a result that is new, or one that was saved. */
export function open(result) {
  heard = result;
  const stored = JSON.parse(localStorage.getItem("corrections"));
  changes = stored?.id === result.id ? stored : { id: result.id, texts: {}, isDownloaded: true };
  isCorrecting = false;
  return show();
}

export async function openAndSave({ task, duration, segments }, fileName) {
  const result = { id: Date.now(), fileName, task, duration, segments };
  await save("transcript", result).catch(showError);
  await open(result);
}

/** False if the user would rather keep corrections that are not yet downloaded. */
export function close() {
  if (changes && !changes.isDownloaded && !confirm("Your corrections have not been downloaded. Discard them?")) return false;
  heard = changes = null;
  return true;
}

async function download(extension) {
  const { subtitles } = await layOut();
  const href = URL.createObjectURL(new Blob([subtitles[extension]], { type: "application/octet-stream" }));
  element("a", { href, download: `${heard.fileName.replace(/\.[^.]*$/, "")}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  update({ isDownloaded: true });
}

byId("correct").onclick = () => {
  isCorrecting = !isCorrecting;
  show().catch(showError);
};
for (const extension of ["txt", "srt", "vtt"]) {
  byId(`download-${extension}`).onclick = () => download(extension).catch(showError);
}
