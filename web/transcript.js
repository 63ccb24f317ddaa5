// The words on the page, and the player that they control.

import { byId, clock, element } from "./dom.js";

const UNSURE_BELOW = 0.4;

const view = byId("transcript");
const player = byId("player");
/** {start, end, span}, in order. */
let words = [];
let playing = null;
let addresses = [];

function addressOf(blob) {
  addresses.push(URL.createObjectURL(blob));
  return addresses.at(-1);
}

export function clear() {
  player.removeAttribute("src");
  player.load();
  addresses.forEach(URL.revokeObjectURL);
  [addresses, words] = [[], []];
  view.replaceChildren();
  byId("result").hidden = false;
  player.hidden = byId("downloads").hidden = true;
}

/** The player shows itself only if the browser can play the file. */
export function setAudio(file) {
  player.onloadedmetadata = () => (player.hidden = false);
  player.src = addressOf(file);
}

/** In seconds; not a number while it is unknown. */
export const audioLength = () => player.duration;

/** Text that has no word times yet. */
export function showDraft(text) {
  view.textContent = text;
  view.scrollTop = view.scrollHeight;
}

function play(word) {
  // A word's first sound may lie just before its time.
  player.currentTime = Math.max(0, word.start - 0.05);
  player.play().catch(() => (byId("error").textContent = "This browser cannot play the file."));
}

// The whole transcript is one stop for the Tab key, and the arrow keys move within it.
function focusWord(index) {
  const span = words[index]?.span;
  if (!span) return;
  view.querySelector('[tabindex="0"]').tabIndex = -1;
  span.tabIndex = 0;
  span.focus();
}

function wordNodes({ word: text, start, end, probability }) {
  const index = words.length;
  const className = probability < UNSURE_BELOW ? "word unsure" : "word";
  const span = element("span", { className, role: "button", tabIndex: index === 0 ? 0 : -1 }, text.trim());
  words.push({ start, end, span });
  span.onclick = () => {
    focusWord(index);
    play(words[index]);
  };
  span.onkeydown = (event) => {
    const next = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: words.length - 1 }[event.key];
    if (next !== undefined) focusWord(next);
    else if (event.key === "Enter") play(words[index]);
    else if (event.key === " ") player.paused ? play(words[index]) : player.pause();
    else return;
    event.preventDefault();
  };
  return text.startsWith(" ") ? [" ", span] : [span];
}

export function showResult({ text, segments, subtitles }, fileName) {
  const line = ({ start, words }) =>
    element("p", {}, element("time", {}, clock(start)), element("span", {}, ...words.flatMap(wordNodes)));
  view.replaceChildren();
  for (const segment of segments) view.append(line(segment));
  view.scrollTop = 0;
  for (const [extension, content] of Object.entries({ txt: `${text}\n`, ...subtitles })) {
    const link = byId(`download-${extension}`);
    link.href = addressOf(new Blob([content], { type: "application/octet-stream" }));
    link.download = `${fileName.replace(/\.[^.]*$/, "")}.${extension}`;
  }
  byId("downloads").hidden = segments.length === 0;
}

function followPlayer() {
  const now = words.findLast(({ start }) => start <= player.currentTime + 0.05)?.span;
  if (now !== playing) {
    playing?.classList.remove("playing");
    now?.classList.add("playing");
    playing = now;
  }
  if (!player.paused) requestAnimationFrame(followPlayer);
}

player.onplay = player.onseeked = followPlayer;
