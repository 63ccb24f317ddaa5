"""Speaks to a Wyoming server as Home Assistant does, through the wyoming package."""

import asyncio
import time
from dataclasses import dataclass

from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event

from recordings import SAMPLE_RATE

CHUNK_SECONDS = 0.03


@dataclass(frozen=True)
class Answer:
    events: list[Event]
    # From audio-stop to the transcript or the error.
    seconds: float

    @property
    def text(self) -> str:
        return str(next(event.data["text"] for event in self.events if event.type == "transcript"))


def speak(
    port: int,
    pcm: bytes,
    request: Event | None = None,
    layout: tuple[int, int, int] = (SAMPLE_RATE, 2, 1),
    paced: bool = False,
) -> Answer:
    """`layout` is the rate, the width and the channels. Paced audio is sent as fast as it was spoken."""
    rate, width, channels = layout
    step = round(rate * CHUNK_SECONDS) * width * channels

    async def converse() -> Answer:
        async with AsyncTcpClient("127.0.0.1", port) as client:
            await client.write_event(request or Transcribe(language="en").event())
            await client.write_event(AudioStart(*layout).event())
            start = time.monotonic()
            for count, at in enumerate(range(0, len(pcm), step), 1):
                if paced:
                    await asyncio.sleep(start + count * CHUNK_SECONDS - time.monotonic())
                await client.write_event(AudioChunk(*layout, pcm[at : at + step]).event())
            stop = time.monotonic()
            await client.write_event(AudioStop().event())
            events, seconds = [], 0.0
            while event := await client.read_event():
                events.append(event)
                if event.type in ("transcript", "error"):
                    seconds = time.monotonic() - stop
            return Answer(events, seconds)

    return asyncio.run(converse())
