// Requests to the server. Paths are relative, so the page also works under a proxy's prefix.

import { byId } from "./dom.js";

let key = sessionStorage.getItem("key") ?? "";
let asking = null;

function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-error").textContent = key ? "That key is wrong." : "";
    dialog.onclose = () => {
      key = byId("key").value.trim();
      sessionStorage.setItem("key", key);
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

const failure = ({ error }) => new Error(error.message ?? error);

// A header takes bytes, not text.
const utf8Bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

async function request(path, options = {}) {
  const sent = key;
  const response = await fetch(path, { ...options, headers: { Authorization: `Bearer ${utf8Bytes(sent)}` } });
  if (response.status === 401) {
    if (sent === key) await askForKey();
    return request(path, options);
  }
  if (response.ok) return response;
  throw failure(await response.json().catch(() => ({ error: `The server answered ${response.status}.` })));
}

export const get = async (path) => (await request(path)).json();

export const post = (path, body, signal) =>
  request(path, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body), signal });

/** The data of each server-sent event. One that is an error is thrown. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: {"))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.error) throw failure(event);
      yield event;
    }
  }
}

export function openSocket(path, parameters) {
  const url = new URL(`${path}?${new URLSearchParams({ ...parameters, api_key: key })}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url);
    socket.onopen = () => resolve(socket);
    socket.onerror = () => reject(new Error("The server refused the live connection."));
  });
}
