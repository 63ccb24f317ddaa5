// The words on the page, and the player that they control.

import { byId, clock, element } from "./dom.js";

const UNSURE_BELOW = 0.4;

const view = byId("transcript");
const player = byId("player");
/** {start, end, span}, in order. */
let words = [];
let playing = null;

export function clear() {
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  words = [];
  view.replaceChildren();
  byId("result").hidden = false;
  player.hidden = byId("downloads").hidden = true;
}

/** The player shows itself only if the browser can play the file. */
export function setAudio(file) {
  player.onloadedmetadata = () => (player.hidden = false);
  player.src = URL.createObjectURL(file);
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

const speakerOf = ({ speaker }) => (speaker ? [element("b", {}, speaker)] : []);

function showLines(lines) {
  const { scrollTop } = view;
  view.replaceChildren();
  for (const line of lines) view.append(line);
  view.scrollTop = scrollTop;
}

export function showWords(segments) {
  if (!view.querySelector("p")) view.scrollTop = 0;
  words = [];
  const line = (segment) => {
    const text = segment.words.length > 0 ? segment.words.flatMap(wordNodes) : [segment.text];
    return element("p", {}, element("time", {}, clock(segment.start)), ...speakerOf(segment), element("span", {}, ...text));
  };
  showLines(segments.map(line));
}

/** A field for each segment. `onChange` gets its index and its text. */
export function showFields(segments, onChange) {
  words = [];
  const line = (segment, index) => {
    const time = clock(segment.start);
    const field = element("span", { className: "field", contentEditable: "plaintext-only", role: "textbox" }, segment.text.trim());
    field.ariaLabel = `The words at ${time}`;
    field.lang = segment.language ?? "";
    field.oninput = () => onChange(index, field.textContent);
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      player.paused ? play(segment) : player.pause();
    };
    words.push({ start: segment.start, span: field });
    return element("p", {}, element("button", { className: "time", tabIndex: -1, onclick: () => play(segment) }, time), ...speakerOf(segment), field);
  };
  showLines(segments.map(line));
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
