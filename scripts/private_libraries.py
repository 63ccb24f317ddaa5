"""Keeps a wheel's libraries apart from the other copies of them that a Python process may have loaded."""

import struct
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

DYNAMIC_SYMBOLS = 11
WEAK, GNU_UNIQUE = 2, 10


def weaken_unique_symbols(library: Path) -> None:
    """The loader shares a unique symbol among all libraries, however they were loaded. Two copies of libstdc++ would
    then number their locale facets in one set of variables, and crash."""
    elf = bytearray(library.read_bytes())
    [table] = struct.unpack_from("<Q", elf, 0x28)
    header_size, count = struct.unpack_from("<HH", elf, 0x3A)
    for header in range(table, table + count * header_size, header_size):
        kind, offset, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", elf, header)
        if kind == DYNAMIC_SYMBOLS:
            for info in range(offset + 4, offset + size, symbol_size):
                if elf[info] >> 4 == GNU_UNIQUE:
                    elf[info] = WEAK << 4 | elf[info] & 0xF
    library.write_bytes(elf)


def make_private(folder: Path, programs: Iterable[Path], keep_names: Collection[str]) -> None:
    """The loader takes any library of the same name that is loaded already, such as the system's older libstdc++."""
    new_names = {old.name: f"hearth-{old.name}" for old in folder.iterdir() if old.name not in keep_names}
    for old, new in new_names.items():
        (folder / old).rename(folder / new)
        subprocess.run(["patchelf", "--set-soname", new, folder / new], check=True)
    for binary in [*programs, *folder.iterdir()]:
        needed = subprocess.check_output(["patchelf", "--print-needed", binary], text=True).split()
        changes = [word for old in needed if old in new_names for word in ("--replace-needed", old, new_names[old])]
        if changes:
            subprocess.run(["patchelf", *changes, binary], check=True)
        weaken_unique_symbols(binary)
