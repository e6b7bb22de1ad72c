"""qed as a contender: its real command line, timed from text in to results out."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from threading import Thread

from peers.pairs import Text, spread

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "bin" / "qed"
WARM_UP_PAIRS = 64
START_UP_RUNS = 7
PIPE_BYTES = 1 << 16


def output_of(*arguments: str) -> str:
    run = subprocess.run([PROGRAM, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode != 0:
        raise SystemExit(f"peers: 'qed {' '.join(arguments)}' failed")
    return run.stdout.strip()


def as_line(pair: Text) -> bytes:
    return f"{pair.src}\t{pair.mt}\n".encode()


class Qed:
    batch_size = None  # it batches by itself

    def __init__(self, model: str, precision: str, form: str = "jsonl") -> None:
        options = ["-m", model, "--pretokenized", "--format", form, "--precision", precision]
        self.process = subprocess.Popen(
            [PROGRAM, "score", "-", *options],
            bufsize=PIPE_BYTES,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.form = form
        self.header_is_due = form == "tsv"
        self.last_run: list[bytes] = []

    @property
    def rows(self) -> list[dict]:
        return [json.loads(row) for row in self.last_run]

    def send(self, text: bytes) -> None:
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def receive(self) -> bytes:
        if self.header_is_due:
            self.header_is_due = not self.process.stdout.readline()
        row = self.process.stdout.readline()
        if not row:
            raise SystemExit(f"peers: qed score ended early, with status {self.process.wait()}")
        return row

    def stream(self, lines: Sequence[bytes]) -> Iterator[bytes]:
        """Feeds from a thread, since qed stops reading while its answers go unread."""
        Thread(target=self.send, args=[b"".join(lines)], daemon=True).start()
        return (self.receive() for _ in lines)

    def warm_up(self, pairs: Sequence[Text]) -> None:
        self.time_all(spread(pairs, WARM_UP_PAIRS))
        self.time_one(pairs[0])

    def time_all(self, pairs: Sequence[Text]) -> float:
        lines = [as_line(pair) for pair in pairs]
        started = time.perf_counter()
        self.last_run = list(self.stream(lines))
        return time.perf_counter() - started

    def time_one(self, pair: Text) -> float:
        started = time.perf_counter()
        self.send(as_line(pair))
        self.receive()
        return time.perf_counter() - started

    def time_each(self, pairs: Sequence[Text]) -> list[float]:
        return [self.time_one(pair) for pair in pairs]

    def peak_resident_bytes(self) -> int:
        # getrusage() would count the memory of this Python process, from which qed was forked.
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s*(\d+) kB", status)[1])

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


def start_up_seconds(model: str, pair: Text) -> float:
    """The median time from starting the process to its first result."""

    def once() -> float:
        started = time.perf_counter()
        with closing(Qed(model, "auto")) as qed:
            qed.time_one(pair)
            return time.perf_counter() - started

    return statistics.median(once() for _ in range(START_UP_RUNS))


def peak_megabytes(model: str, pairs: Sequence[Text], count: int) -> float:
    """The peak resident memory of one process that scores `count` pairs, repeating `pairs`."""
    with closing(Qed(model, "auto")) as qed:
        for _ in qed.stream(list(islice(cycle(map(as_line, pairs)), count))):
            pass
        return qed.peak_resident_bytes() / 1e6
