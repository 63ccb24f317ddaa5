"""Prepares audio for Parakeet in other engines than Hearth, with NumPy alone."""

import numpy as np

from recordings import SAMPLE_RATE, Floats

FFT_SIZE = 512
WINDOW = 400
HOP = 160


def parakeet_features(audio: Floats, mel_filters: Floats) -> Floats:
    """What transformers' ParakeetFeatureExtractor gives, as [frames, bands]. That class needs librosa."""
    emphasised = np.append(audio[:1], audio[1:] - np.float32(0.97) * audio[:-1])
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(emphasised, WINDOW // 2), WINDOW)[::HOP]
    spectra = np.fft.rfft(frames[: len(audio) // HOP] * np.hanning(WINDOW).astype(np.float32), FFT_SIZE)
    logs = np.log((spectra.real**2 + spectra.imag**2) @ mel_filters + 2**-24).astype(np.float64)
    features: Floats = ((logs - logs.mean(axis=0)) / (logs.std(axis=0, ddof=1) + 1e-5)).astype(np.float32)
    return features


def cut_at_pauses(audio: Floats, max_seconds: int = 30) -> list[Floats]:
    """Each piece but the last ends in the quietest 0.3 s of the last third of `max_seconds`."""
    pieces, longest, pause = [], max_seconds * SAMPLE_RATE, 3 * SAMPLE_RATE // 10
    while len(audio) > longest:
        first = 2 * longest // 3
        energy = np.cumsum(audio[first:longest].astype(np.float64) ** 2)
        cut = first + int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
        pieces.append(audio[:cut])
        audio = audio[cut:]
    return [*pieces, audio]
