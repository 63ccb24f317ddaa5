// The list of models, and what the machine is doing.

import { events, get, post } from "./api.js";
import { byId, element, setProgress, size } from "./dom.js";

let known = [];
let loaded = [];
/** By name: {text, fraction} of what this page is doing to the model. */
const tasks = new Map();
const rows = new Map();

/** Downloads a model if need be. `report` gets a description and a fraction. */
async function download(name, report, signal) {
  for await (const event of events(await post("api/v1/pull", { model_name: name, stream: true }, signal))) {
    if (!event.file) continue;
    report(`Downloading ${size(event.bytes_downloaded)} of ${size(event.bytes_total)}`, event.percent / 100);
  }
}

const simply = (route) => (name) => post(`api/v1/${route}`, { model_name: name });

async function act(name, doing, work) {
  if (tasks.has(name)) return;
  const report = (text, fraction) => {
    tasks.set(name, { text, fraction });
    draw();
  };
  byId("models-error").textContent = "";
  report(doing);
  try {
    await work(name, report);
    await refresh();
  } catch (error) {
    byId("models-error").textContent = error.message;
  }
  tasks.delete(name);
  draw();
}

function newRow(name) {
  const row = {
    state: element("p", { className: "quiet" }),
    next: element("button"),
    remove: element("button", { ariaLabel: `Delete ${name}` }, "Delete"),
    bar: element("progress", { ariaLabel: name }),
  };
  row.remove.onclick = () => confirm(`Delete ${name} from the disk?`) && act(name, "Deleting", simply("delete"));
  row.item = element("li", {}, element("div", {}, name, row.state), row.next, row.remove, row.bar);
  byId("models").append(row.item);
  return row;
}

// Rows change in place, so that the keyboard's focus stays where it is.
function drawRow(name, row) {
  const model = known.find(({ id }) => id === name);
  const status = loaded.find(({ model_name }) => model_name === name);
  const task = tasks.get(name);
  const [state, label, doing, work] = status
    ? [`Loaded on ${status.device}, ${size(status.memory_bytes)}`, "Unload", "Unloading", simply("unload")]
    : model?.downloaded
      ? [`${size(model.size * 1e9)} on disk`, "Load", "Loading", simply("load")]
      : ["Not downloaded", "Download", "Downloading", download];
  row.item.className = status ? "loaded" : "";
  row.state.textContent = task?.text ?? state;
  Object.assign(row.next, { textContent: label, ariaLabel: `${label} ${name}`, onclick: () => act(name, doing, work) });
  row.remove.hidden = !model?.downloaded || Boolean(status || task);
  row.bar.hidden = !task;
  setProgress(row.bar, task?.fraction);
}

function draw() {
  const names = new Set([...known.map(({ id }) => id), ...tasks.keys()]);
  for (const name of names) if (!rows.has(name)) rows.set(name, newRow(name));
  for (const [name, row] of rows) {
    if (names.has(name)) drawRow(name, row);
    else if (rows.delete(name)) row.item.remove();
  }
}

function drawChoices(select, forSpeech) {
  const names = known.filter(({ labels }) => labels.includes("transcription") === forSpeech).map(({ id }) => id);
  if (names.join("\n") === Array.from(select.options, ({ value }) => value).join("\n")) return;
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

function describeSpeed({ audio_seconds: audio, wait_seconds: wait, tokens_per_second: rate }) {
  if (!audio) return rate ? `${rate.toFixed(0)} tokens a second` : "Nothing done yet";
  return `${audio.toFixed(1)} s of audio in ${wait.toFixed(2)} s\n${(audio / wait).toFixed(0)}× real time`;
}

export async function refresh() {
  const routes = ["v1/models?show_all=true", "api/v1/health", "api/v1/stats"];
  const [list, health, stats] = await Promise.all(routes.map(get));
  [known, loaded] = [list.data, health.all_models_loaded];
  draw();
  drawChoices(byId("model"), true);
  drawChoices(byId("chat-model"), false);
  const used = loaded.reduce((sum, { memory_bytes }) => sum + memory_bytes, 0);
  byId("version").textContent = health.version;
  byId("memory").textContent = `${size(used)} of ${size(health.memory_budget_bytes)} for models`;
  byId("speed").textContent = describeSpeed(stats);
}

/** The model that is chosen in a list, once it is on the server's disk. */
export async function chosenModel(listId, report, signal) {
  const name = byId(listId).value;
  if (known.some(({ id, downloaded }) => id === name && !downloaded)) await download(name, report, signal);
  return name;
}

/** Chooses a chat model that can see, unless one is chosen already. */
export function preferVision() {
  const select = byId("chat-model");
  const seeing = known.filter(({ labels }) => labels.includes("vision"));
  const best = seeing.find(({ id }) => id === select.value) ?? seeing.find(({ downloaded }) => downloaded) ?? seeing[0];
  if (best) select.value = best.id;
}

export async function startModels() {
  byId("pull").onsubmit = (event) => {
    event.preventDefault();
    act(byId("pull-name").value.trim(), "Downloading", download);
  };
  await refresh();
  const { hearth_devices: devices } = await get("api/v1/system-info");
  byId("devices").textContent = devices.map(({ name, description }) => `${name}: ${description}`).join("\n");
}
