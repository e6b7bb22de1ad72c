"""Runs the C programs of this folder over lines of text."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "tests"


def split_lines(data: bytes) -> list[str]:
    """Splits at line feeds only: str.splitlines() would also cut at U+2028 and U+0085."""
    return data.decode().removesuffix("\n").split("\n")


def driver_output(name: str, lines: Iterable[str], *arguments: str) -> bytes:
    text = "".join(f"{line}\n" for line in lines).encode()
    return subprocess.check_output([PROGRAMS / name, *arguments], input=text)


def run_driver(name: str, lines: Iterable[str], *arguments: str) -> list[str]:
    """Returns the line that the program prints for each of `lines`."""
    return split_lines(driver_output(name, lines, *arguments))
