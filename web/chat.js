// A conversation with a language model.

import { events, post } from "./api.js";
import { byId, element } from "./dom.js";
import { chosenModel, refresh } from "./models.js";
import * as pictures from "./pictures.js";

const view = byId("messages");
let history = [];
let job = null;

const report = (text) => (byId("chat-status").textContent = text);

function describe({ usage, timings }) {
  const wait = `First word after ${(timings.prompt_ms / 1000).toFixed(2)} s`;
  if (usage.completion_tokens < 2) return wait;
  return `${wait}, then ${((1000 * (usage.completion_tokens - 1)) / timings.predicted_ms).toFixed(0)} tokens a second`;
}

/** Keeps the end in view, unless the reader has scrolled away from it. */
function addText(node, text = "") {
  const following = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
  node.append(text);
  if (following) view.scrollTop = view.scrollHeight;
}

async function answer(messages, reasoning, reply, signal) {
  const model = await chosenModel("chat-model", report, signal);
  report("Thinking");
  const request = { model, messages, stream: true, stream_options: { include_usage: true } };
  for await (const event of events(await post("v1/chat/completions", request, signal))) {
    if (event.usage) return report(describe(event));
    addText(reasoning, event.choices[0].delta.reasoning_content);
    addText(reply, event.choices[0].delta.content);
  }
  throw new Error("The server stopped before the end.");
}

async function ask(text) {
  const images = pictures.take();
  const parts = images.map(({ src }) => ({ type: "image_url", image_url: { url: src } }));
  const content = images.length ? [...parts, { type: "text", text }] : text;
  const messages = history;
  const [question, reasoning, reply] = ["user", "quiet", "assistant"].map((className) =>
    element("p", { className, dir: "auto" }),
  );
  const turn = element("div", {}, reasoning, reply);
  question.append(...images, text);
  view.append(question, turn);
  view.scrollTop = view.scrollHeight;
  byId("question").value = byId("chat-error").textContent = "";
  byId("send").textContent = "Stop";
  job = new AbortController();
  const asked = { role: "user", content };
  await answer([...messages, asked], reasoning, reply, job.signal).catch((error) => {
    report("");
    if (!job.signal.aborted) byId("chat-error").textContent = error.message;
  });
  if (reply.textContent) {
    messages.push(asked, { role: "assistant", content: reply.textContent });
  } else if (messages === history) {
    // Nothing came of it, so the question goes back to where it can be changed.
    question.remove();
    turn.remove();
    byId("question").value ||= text;
    images.forEach(pictures.show);
  }
  job = null;
  byId("send").textContent = "Send";
  await refresh();
}

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  if (job) job.abort();
  else if (byId("question").value.trim() || pictures.any()) ask(byId("question").value.trim());
};
byId("question").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!job) byId("ask").requestSubmit();
};
byId("chat-clear").onclick = () => {
  job?.abort();
  history = [];
  pictures.take();
  view.replaceChildren();
  report("");
};
