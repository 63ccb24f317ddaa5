"""Of faster-whisper's module, only the list of languages: it is private there, but programs read it all the same."""

from hearth._native import Events, lib

_LANGUAGE_CODES: tuple[str, ...] = tuple(sorted(Events().result(lib.hearth_unstable_whisper_languages)))
