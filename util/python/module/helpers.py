# SPDX-License-Identifier: GPL-2.0-only
"""The parts of perfsf that only work with other Python objects. helpers.c builds this file in.

It runs when perfsf is imported, so each function imports what it needs itself.
"""
from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Sequence
    from typing import IO, Any

    import perfsf

MAX_NAME = 60
MAX_LISTED = 3
PR_SET_PTRACER = 0x59616D61
# Where the command is, from each kind of folder that the module is installed or built in.
COMMAND_FOLDERS = {"python": "..", "perf-sf": "../../bin", "site-packages": "../../../bin",
                   "dist-packages": "../../../bin"}


def name_of(file: object) -> str:
    name = getattr(file, "name", None)
    return os.fsdecode(name) if isinstance(name, (str, bytes)) and name else "<file object>"


def spool(file: IO[Any]) -> tuple[IO[bytes], str, str]:
    """Copies the rest of a file object to a file. Returns that, its path, and the object's name."""
    import tempfile

    copy = tempfile.TemporaryFile()
    while chunk := file.read(1 << 20):
        copy.write(chunk.encode(errors="surrogateescape") if isinstance(chunk, str) else chunk)
    copy.flush()
    return copy, f"/proc/self/fd/{copy.fileno()}", name_of(file)


def write(file: IO[Any], data: bytes) -> None:
    import io

    if isinstance(file, io.RawIOBase):
        # Only an unbuffered file may take a part of what it is given.
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest):]
    elif not (isinstance(file, io.TextIOBase) or getattr(file, "encoding", None)):
        file.write(data)
    elif data.startswith(b"\x1f\x8b"):
        raise TypeError("this format is binary, so the file must be opened with 'wb'")
    else:
        file.write(data.decode(errors="surrogateescape"))


def time_ranges(value: Any) -> list[str]:
    """Spells strings and pairs of numbers as --time does."""
    import numbers

    def in_seconds(number: Any, is_exact: bool) -> str:
        if number is None:
            return ""
        if not 0 <= number < (2**64 if is_exact else 10**10):
            raise ValueError(f"time: {number} is out of range; integers are nanoseconds, "
                             "and floats are seconds")
        return "%d.%09d" % divmod(int(number), 10**9) if is_exact else f"{float(number):.9f}"

    if isinstance(value, str):
        return [value]
    items = [value] if isinstance(value, numbers.Real) else list(value)
    if not any(item is None or isinstance(item, numbers.Real) for item in items):
        return [text for item in items for text in time_ranges(item)]
    if len(items) != 2:
        raise TypeError("time takes a string, a pair (start, end), or several of those")
    is_exact = all(item is None or isinstance(item, numbers.Integral) for item in items)
    return [",".join(in_seconds(item, is_exact) for item in items)]


def to_pandas(profile: perfsf.Profile, columns: dict[str, Any], comms: list[str]) -> Any:
    import importlib

    pandas, numpy = importlib.import_module("pandas"), importlib.import_module("numpy")

    def categories(column: str, names: list[str]) -> Any:
        """Only the names that occur, so that a grouping has no empty rows."""
        ids = numpy.asarray(columns[column])
        used = numpy.flatnonzero(numpy.bincount(ids, minlength=1)).tolist()
        code_of = {name: code for code, name in enumerate(sorted({names[id] for id in used}))}
        codes = numpy.array([code_of.get(name, -1) for name in names], dtype="int32")
        return pandas.Categorical.from_codes(codes[ids], pandas.Index(list(code_of), dtype=object))

    functions = profile.function_table
    named = {"event": categories("event", [event.name for event in profile.events]),
             "comm": categories("comm", comms),
             "function": categories("function", [function.name for function in functions]),
             "object": categories("function", [function.object for function in functions]),
             "file": categories("function", [function.file for function in functions])}
    return pandas.DataFrame({**{name: numpy.asarray(column) for name, column in columns.items()},
                             **named})


class FlameGraph:
    """An interactive flame graph, which a notebook shows in place."""

    def __init__(self, profile: perfsf.Profile, event: str | None = None, *,
                 height: int = 520) -> None:
        import io

        page = io.StringIO()
        profile.export(page, "html", event=event)
        self._page, self._height = page.getvalue(), int(height)

    def __repr__(self) -> str:
        return "<perfsf.FlameGraph>"

    def _repr_html_(self) -> str:
        import html

        # The frame keeps the page's style and keys apart from the notebook's.
        return (f'<iframe sandbox="allow-scripts allow-downloads" title="Flame graph" '
                f'style="width: 100%; height: {self._height}px; border: 0" '
                f'srcdoc="{html.escape(self._page)}"></iframe>')


def profile_as_html(profile: perfsf.Profile) -> str | None:
    return FlameGraph(profile)._repr_html_() if any(e.total for e in profile.events) else None


def find_command() -> str:
    """Prefers the command that came with this module, because it is of the same version."""
    import shutil

    import perfsf

    folder = os.path.dirname(os.path.realpath(perfsf.__file__))
    beside = os.path.join(folder, COMMAND_FOLDERS.get(os.path.basename(folder), "bin"))
    command = shutil.which("perf-sf", path=beside) or shutil.which("perf-sf")
    if not command:
        raise perfsf.Error(f"the perf-sf command is neither in {beside} nor on PATH")
    return command


def allow_tracing_by(pid: int) -> None:
    """Without BPF, Python's frames are read with ptrace, which Yama denies to a child."""
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_PTRACER, *map(ctypes.c_ulong, (pid, 0, 0, 0)))


class Recording:
    """Profiles this process, and what it starts, for the length of a `with` block."""

    def __init__(self, *options: object, path: Any = None, **read_options: Any) -> None:
        self._options = [str(option) for option in options]
        if any(option.startswith(("-o", "--output")) for option in self._options):
            raise ValueError("name the file with path=, not with -o")
        if self._options and not self._options[0].startswith("-"):
            raise ValueError("record() takes options, not a command: it profiles this process")
        self._path = None if path is None else os.path.abspath(os.fsdecode(path))
        self._read_options: dict[str, Any] = {"frames": "mixed", **read_options}
        self._recorder: subprocess.Popen[bytes] | None = None
        self._profile: perfsf.Profile | None = None
        self._summary = ""

    @property
    def profile(self) -> perfsf.Profile:
        """What was recorded. It is there once the block has ended."""
        import perfsf

        if self._profile is None:
            raise perfsf.Error("there is no profile until the with block has ended")
        return self._profile

    @property
    def summary(self) -> str:
        """What the recorder printed: the counts of samples, of losses and of whole stacks."""
        return self._summary

    def __repr__(self) -> str:
        return f"<perfsf.Recording: {self._profile or 'no profile yet'}>"

    def _repr_html_(self) -> str | None:
        return profile_as_html(self._profile) if self._profile else None

    def _start(self) -> subprocess.Popen[bytes]:
        import subprocess

        # The recorder starts its command once it samples, and stops when the command ends. The
        # command ends with a line of input or with this process, so no recorder is left behind.
        command = [find_command(), "record", *self._options, "-o", self._output,
                   "-p", str(os.getpid()), "--", "/bin/sh", "-c", "echo; read line; :"]
        # In a session of its own, Ctrl-C ends only the block.
        return subprocess.Popen(["/bin/sh", "-c", 'read line && exec "$@"', "sh", *command],
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log,
                                bufsize=0, start_new_session=True)

    def __enter__(self) -> Recording:
        import contextlib
        import tempfile

        import perfsf

        if self._recorder:
            raise perfsf.Error("this recording is already running")
        with contextlib.ExitStack() as cleanup:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="perfsf-"))
            self._output = self._path or os.path.join(folder, "perf.data")
            self._log = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            recorder = cleanup.enter_context(self._start())
            assert recorder.stdin and recorder.stdout
            allow_tracing_by(recorder.pid)
            recorder.stdin.write(b"\n")
            if recorder.stdout.readline() != b"\n":
                self._finish(recorder)
                raise perfsf.Error(self._summary or "the recorder ended before it began to sample")
            self._recorder, self._owner, self._profile = recorder, os.getpid(), None
            self._cleanup = cleanup.pop_all()
        return self

    def _finish(self, recorder: subprocess.Popen[bytes]) -> None:
        # A forked child may hold the pipe open too, so closing it is not enough.
        recorder.communicate(b"\n")
        self._log.seek(0)
        self._summary = self._log.read().strip()

    def __exit__(self, *exception: object) -> None:
        import warnings

        import perfsf

        recorder, self._recorder = self._recorder, None
        if not recorder or os.getpid() != self._owner:
            return
        with self._cleanup:
            self._finish(recorder)
            if recorder.returncode:
                raise perfsf.Error(self._summary or f"the recorder gave {recorder.returncode}")
            for line in self._summary.splitlines():
                if line.startswith("perf-sf: warning: "):
                    warnings.warn(line.split(": ", 2)[2], perfsf.ProfileWarning, stacklevel=2)
            self._profile = perfsf.load(self._output, **self._read_options)


def short(name: str) -> str:
    return repr(name if len(name) <= MAX_NAME else name[:MAX_NAME - 3] + "...")


def listed(texts: Sequence[str]) -> str:
    more = [f"and {len(texts) - MAX_LISTED} more"] if len(texts) > MAX_LISTED else []
    return ", ".join([*texts[:MAX_LISTED], *more])


def describe_field(value: Any) -> str:
    kind = type(value).__name__
    if kind in ("Function", "LuaLocation"):
        return short(value.name)
    if kind == "tuple":
        return f"({listed([short(frame.function.name) for frame in value])})"
    if kind == "list":
        return f"[{len(value)} rows]"
    return short(value) if kind == "str" else repr(value)


def describe_tuple(item: Any) -> str:
    """A function, a stack or a table inside a result is only named or counted."""
    fields = item._asdict()
    if "file" in fields:
        fields["file"] = os.path.basename(item.file)
    if type(item).__name__ == "Function":
        fields = {name: fields[name] for name in ("name", "object", "file", "line", "inlined")}
    texts = [f"{name}={hex(value) if name == 'address' else describe_field(value)}"
             for name, value in fields.items() if value or name in ("self", "change", "noise")]
    return f"{type(item).__name__}({', '.join(texts)})"


def describe_event(event: perfsf.Event) -> str:
    total = f"{event.total / 1e9:.3f} s" if event.unit == "nanoseconds" else f"{event.total:,}"
    return f"{short(event.name)} {total}" + (f" in {event.samples:,} samples" * bool(event.samples))


def describe(item: Any) -> str:
    kind = type(item).__name__
    if kind == "Profile":
        text = listed([describe_event(event) for event in item.events]) or "no events"
    elif kind == "Node":
        text = f"{short(item.function.name) if item.function else 'root'}, value {item.value:,}"
    elif kind == "Sample":
        text = f"{short(item.function.name)}, {short(item.comm)} {item.tid}, time {item.time}"
    else:
        text = f"{len(item):,} entries"
    return f"<perfsf.{kind}: {text}>"


def install(module: Any) -> None:
    for item in vars(module).values():
        if isinstance(item, type) and issubclass(item, tuple):
            setattr(item, "__repr__", describe_tuple)
    module.FlameGraph, module.Recording = FlameGraph, Recording
