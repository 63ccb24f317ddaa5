// Runs on the browser's audio thread, and posts the microphone's samples as 16 bits.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    process([[samples]]) {
      if (samples) this.port.postMessage(Int16Array.from(samples, (x) => Math.max(-1, Math.min(1, x)) * 32767));
      return true;
    }
  },
);
