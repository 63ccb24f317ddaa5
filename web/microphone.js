// Records, and shows the words while they are spoken.

import { openSocket } from "./api.js";

const SEND_EVERY_MS = 100;

function wavFile(pieces, rate) {
  const length = pieces.reduce((sum, piece) => sum + piece.byteLength, 0);
  const [long, short] = [(...values) => new Uint32Array(values), (...values) => new Uint16Array(values)];
  const format = [short(1, 1), long(rate, 2 * rate), short(2, 16)];
  const header = ["RIFF", long(36 + length), "WAVEfmt ", long(16), ...format, "data", long(length)];
  return new File([...header, ...pieces], "recording.wav", { type: "audio/wav" });
}

const base64 = (pieces) => btoa(pieces.map((piece) => String.fromCharCode(...new Uint8Array(piece.buffer))).join(""));

async function openSession({ model, language, keywords }, rate, onText, onError) {
  const socket = await openSocket("v1/realtime", { intent: "transcription", model });
  const turns = new Map();
  socket.onmessage = ({ data }) => {
    const { error, item_id: turn, delta, transcript } = JSON.parse(data);
    if (error) return onError(new Error(error.message));
    if (delta === undefined && transcript === undefined) return;
    turns.set(turn, transcript ?? (turns.get(turn) ?? "") + delta);
    onText([...turns.values()].join(" "));
  };
  const input = { format: { type: "audio/pcm", rate }, transcription: { language, keywords } };
  socket.send(JSON.stringify({ type: "session.update", session: { audio: { input } } }));
  return socket;
}

/** Starts to record. The function that it returns stops, and gives the recording as a file. */
export async function record(settings, onText, onError) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const context = new AudioContext();
  const release = () => {
    stream.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    await context.audioWorklet.addModule("web/capture.js");
    const socket = await openSession(settings, context.sampleRate, onText, onError);
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const capture = new AudioWorkletNode(context, "capture", mono);
    const pieces = [];
    capture.port.onmessage = ({ data }) => pieces.push(data);
    context.createMediaStreamSource(stream).connect(capture);

    let sent = 0;
    const timer = setInterval(() => {
      socket.send(JSON.stringify({ type: "input_audio_buffer.append", audio: base64(pieces.slice(sent)) }));
      sent = pieces.length;
    }, SEND_EVERY_MS);
    return () => {
      clearInterval(timer);
      socket.close();
      release();
      return wavFile(pieces, context.sampleRate);
    };
  } catch (error) {
    release();
    throw error;
  }
}
