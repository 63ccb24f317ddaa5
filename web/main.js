// Takes a file or a recording through to its transcript.

import { events, get, post } from "./api.js";
import "./chat.js";
import * as corrections from "./corrections.js";
import { byId, clock, setProgress } from "./dom.js";
import { record } from "./microphone.js";
import { chosenModel, refresh, startModels } from "./models.js";
import { attach } from "./pictures.js";
import { load, remember, save } from "./saved.js";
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
  if (!corrections.close()) return;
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
  sessionStorage.removeItem("unfinished");
  report(outcome);
  byId("progress").hidden = byId("cancel").hidden = true;
  refresh().catch(showError);
}

const names = () => byId("names").value.split("\n").map((name) => name.trim()).filter(Boolean);

function uploadForm(file, model) {
  const form = new FormData();
  const wanted = { response_format: "verbose_json", stream: true, diarize: byId("diarize").checked };
  const fields = { model, language: byId("language").value, track: byId("track").value.trim(), ...wanted, file };
  for (const field of Object.entries(fields)) form.append(...field);
  for (const name of names()) form.append("keywords[]", name);
  return form;
}

async function transcribe(file, signal) {
  transcript.setAudio(file);
  await save("transcript", null).catch(showError);
  // A large video takes a while to store, and the transcript need not wait for that.
  save("file", null).then(() => save("file", file)).catch(showError);
  const route = byId("translate").checked ? "translations" : "transcriptions";
  const form = uploadForm(file, await chosenModel("model", report, signal));
  sessionStorage.setItem("unfinished", JSON.stringify([route, [...form].filter(([name]) => name !== "file")]));
  return upload(route, form, signal);
}

async function upload(route, form, signal) {
  const file = form.get("file");
  const doing = `Transcribing ${file.name}`;
  report(doing);
  const start = performance.now();
  let text = "";
  for await (const event of events(await post(`api/v1/audio/${route}`, form, signal))) {
    if (event.type === "transcript.text.done") {
      await corrections.openAndSave(event, file.name);
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      const spoken = capitalised(event.detected_language) || "speech";
      const outcome = event.text ? `${file.name}: ${clock(event.duration)} of ${spoken} in ${seconds} s` : `${file.name} has no speech`;
      return [outcome, ...(event.notes ?? [])].join("; ");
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

/** Brings back the transcript from before a reload, or starts again on the one that the reload interrupted. */
async function restore() {
  const [file, result] = await Promise.all([load("file"), load("transcript")]);
  const unfinished = JSON.parse(sessionStorage.getItem("unfinished"));
  if (job) return;
  if (result) {
    transcript.clear();
    if (file) transcript.setAudio(file);
    report(result.fileName);
    await corrections.open(result);
  } else if (file && unfinished) {
    const [route, fields] = unfinished;
    const form = new FormData();
    for (const field of [...fields, ["file", file]]) form.append(...field);
    await run((signal) => {
      transcript.setAudio(file);
      return upload(route, form, signal);
    });
  }
}

remember(byId("names"));
restore().catch(showError);
byId("model").onchange = () => listLanguages().catch(showError);
startModels().then(listLanguages).catch(showError);
