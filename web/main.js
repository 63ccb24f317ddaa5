// Takes a file or a recording through to its transcript.

import { events, get, post } from "./api.js";
import "./chat.js";
import { byId, clock, setProgress } from "./dom.js";
import { record } from "./microphone.js";
import { chosenModel, refresh, startModels } from "./models.js";
import { attach } from "./pictures.js";
import "./tabs.js";
import * as transcript from "./transcript.js";

let job = null;
let stopRecording = null;

const capitalised = (name) => name.replace(/\b\w/g, (letter) => letter.toUpperCase());
const showError = (error) => (byId("error").textContent = error.message);

function report(text, fraction) {
  if (byId("status").textContent !== text) byId("status").textContent = text;
  setProgress(byId("progress"), fraction);
}

/** One thing at a time: a new one cancels the last. `work` returns what to say when it is done. */
async function run(work) {
  job?.abort();
  const mine = (job = new AbortController());
  byId("error").textContent = "";
  byId("progress").hidden = byId("cancel").hidden = false;
  transcript.clear();
  const outcome = await work(mine.signal).catch((error) => {
    if (mine.signal.aborted) return "Cancelled.";
    showError(error);
    return "";
  });
  if (job !== mine) return;
  report(outcome);
  byId("progress").hidden = byId("cancel").hidden = true;
  refresh().catch(showError);
}

const names = () => byId("names").value.split("\n").map((name) => name.trim()).filter(Boolean);

function uploadForm(file, model) {
  const form = new FormData();
  const wanted = { response_format: "verbose_json", "include[]": "subtitles", stream: true };
  const fields = { model, language: byId("language").value, ...wanted, file };
  for (const field of Object.entries(fields)) form.append(...field);
  for (const name of names()) form.append("keywords[]", name);
  return form;
}

async function transcribe(file, signal) {
  transcript.setAudio(file);
  const model = await chosenModel("model", report, signal);
  const doing = `Transcribing ${file.name}`;
  report(doing);
  const start = performance.now();
  const route = byId("translate").checked ? "translations" : "transcriptions";
  let text = "";
  for await (const event of events(await post(`api/v1/audio/${route}`, uploadForm(file, model), signal))) {
    if (event.type === "transcript.text.done") {
      transcript.showResult(event, file.name);
      if (!event.text) return `${file.name} has no speech.`;
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      const spoken = capitalised(event.detected_language) || "speech";
      return `${file.name}: ${clock(event.duration)} of ${spoken} in ${seconds} s`;
    }
    transcript.showDraft((text += event.delta));
    report(doing, event.end / transcript.audioLength());
  }
  throw new Error("The server stopped before the end.");
}

async function recordAndTranscribe(signal) {
  const button = byId("record");
  const show = (recording) => {
    button.textContent = recording ? "Stop" : "Record";
    button.classList.toggle("recording", recording);
  };
  const model = await chosenModel("model", report, signal);
  const settings = { model, language: byId("language").value, keywords: names() };
  const stop = await record(settings, transcript.showDraft, showError);
  report("Listening");
  show(true);
  await new Promise((resolve) => {
    signal.onabort = stopRecording = resolve;
    if (signal.aborted) resolve();
  });
  stopRecording = null;
  show(false);
  const file = stop();
  signal.throwIfAborted();
  // Live text has no word times, so the whole is heard once more.
  return transcribe(file, signal);
}

function take(file) {
  if (file) run((signal) => transcribe(file, signal));
}

byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  take(target.files[0]);
  target.value = "";
};
byId("record").onclick = () => (stopRecording ? stopRecording() : run(recordAndTranscribe));
byId("cancel").onclick = () => job.abort();

// A drop anywhere counts, since the browser would otherwise leave the page for the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files[0]?.type.startsWith("image/")) attach(files);
    else take(files[0]);
  });
}
addEventListener("focus", () => refresh().catch(showError));

/** Offers only what the chosen model can do. */
async function listLanguages() {
  const model = byId("model").value;
  const { data, translates } = await get(`v1/audio/languages?${new URLSearchParams({ model })}`);
  if (model !== byId("model").value) return;
  data.sort((a, b) => a.name.localeCompare(b.name));
  const [detect, chosen] = [byId("language").options[0], byId("language").value];
  const options = data.map(({ code, name }) => new Option(capitalised(name), code, false, code === chosen));
  byId("language").replaceChildren(detect, ...options);
  byId("translate").disabled = !translates;
  byId("translate").checked &&= translates;
}

byId("model").onchange = () => listLanguages().catch(showError);
startModels().then(listLanguages).catch(showError);
