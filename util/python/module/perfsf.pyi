# SPDX-License-Identifier: GPL-2.0-only
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import IO, Any, Literal, NamedTuple, SupportsFloat, SupportsIndex, TypeAlias, final

__version__: str

_Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
_Names: TypeAlias = str | Iterable[str] | None
_Numbers: TypeAlias = SupportsIndex | str | Iterable[SupportsIndex] | None
_File: TypeAlias = _Path | IO[bytes] | IO[str]
_Span: TypeAlias = str | Iterable[SupportsFloat | None]
_Times: TypeAlias = _Span | Iterable[_Span] | None


class Error(ValueError):
    ...


class ProfileWarning(UserWarning):
    ...


class Event(NamedTuple):
    name: str
    unit: str
    total: int
    samples: int


class Function(NamedTuple):
    name: str
    object: str
    path: str
    build_id: str
    file: str
    line: int
    address: int
    inlined: bool


class Frame(NamedTuple):
    function: Function
    address: int
    file: str
    line: int


class FunctionCost(NamedTuple):
    function: Function
    self: int
    inclusive: int
    self_samples: int
    inclusive_samples: int
    calls: int


class LineCost(NamedTuple):
    function: Function
    file: str
    line: int
    self: int
    inclusive: int
    self_samples: int
    inclusive_samples: int


class Stack(NamedTuple):
    frames: tuple[Frame, ...]
    comm: str
    pid: int
    tid: int
    value: int
    samples: int


class Call(NamedTuple):
    caller: Function
    callee: Function
    value: int
    samples: int
    calls: int


class Change(NamedTuple):
    name: str
    object: str
    before: int
    after: int
    change: float
    noise: bool


class LuaLocation(NamedTuple):
    id: str
    name: str
    source: Literal["frame", "int", "lfunc", "cfunc", "trace"]
    file: str
    line: int
    trace: int


class LuaRow(NamedTuple):
    location: LuaLocation
    events: int
    added: int
    removed: int
    overrides: list[Any]


class LuaHolder(NamedTuple):
    name: str
    bytes: int
    allocs: int
    frees: int


class Memprof(NamedTuple):
    allocations: list[LuaRow]
    reallocations: list[LuaRow]
    deallocations: list[LuaRow]
    heap: list[LuaHolder]
    heap_bytes: int
    peak: list[LuaHolder]
    peak_bytes: int


@final
class Column:
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __iter__(self) -> Iterator[int]: ...
    def __array__(self, *args: Any, **kwargs: Any) -> Any: ...


@final
class Node:
    @property
    def function(self) -> Function | None: ...
    @property
    def value(self) -> int: ...
    @property
    def samples(self) -> int: ...
    @property
    def self(self) -> int: ...
    @property
    def children(self) -> list[Node]: ...


@final
class Sample:
    @property
    def time(self) -> int: ...
    @property
    def period(self) -> int: ...
    @property
    def ip(self) -> int: ...
    @property
    def address(self) -> int: ...
    @property
    def pid(self) -> int: ...
    @property
    def tid(self) -> int: ...
    @property
    def cpu(self) -> int: ...
    @property
    def comm(self) -> str: ...
    @property
    def event(self) -> str: ...
    @property
    def pmu(self) -> str: ...
    @property
    def function(self) -> Function: ...
    @property
    def frame(self) -> Frame: ...
    @property
    def stack(self) -> tuple[Frame, ...]: ...
    @property
    def cut(self) -> str | None: ...
    @property
    def fields(self) -> dict[str, int | str | list[int] | None]: ...


@final
class SampleStream:
    @property
    def notes(self) -> list[str]: ...
    @property
    def lost_samples(self) -> int: ...
    def __iter__(self) -> SampleStream: ...
    def __next__(self) -> Sample: ...


@final
class Profile:
    @property
    def events(self) -> list[Event]: ...
    @property
    def function_table(self) -> list[Function]: ...
    @property
    def properties(self) -> dict[str, str]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def lost_samples(self) -> int: ...
    @property
    def has_stacks(self) -> bool: ...
    def event(self, name: str | None = ...) -> Event: ...
    def function(self, name: str | Function, /) -> Function: ...
    def stack(self, number: int, /) -> tuple[Frame, ...]: ...
    def functions(self, event: str | None = ...) -> list[FunctionCost]: ...
    def lines(self, event: str | None = ...) -> list[LineCost]: ...
    def stacks(self, event: str | None = ...) -> list[Stack]: ...
    def callers(self, function: str | Function, event: str | None = ...) -> list[Call]: ...
    def callees(self, function: str | Function, event: str | None = ...) -> list[Call]: ...
    def columns(self) -> dict[str, Column]: ...
    def to_pandas(self) -> Any: ...
    def flame_graph(self, event: str | None = ..., *, height: int = ...) -> FlameGraph: ...

    def tree(self, function: str | Function | None = ..., event: str | None = ..., *,
             bottom_up: bool = ...) -> Node: ...

    def filter(self, *, comms: _Names = ..., objects: _Names = ..., functions: _Names = ...,
               pids: _Numbers = ..., tids: _Numbers = ..., focus: _Names = ...,
               ignore: _Names = ..., time: _Times = ...) -> Profile: ...

    def diff(self, after: Profile, event: str | None = ..., *, inclusive: bool = ...,
             shares: bool = ...) -> list[Change]: ...

    def export(self, path: _File, format: str | None = ..., *, event: str | None = ...,
               weight: Literal["samples", "period"] | None = ..., compress: bool = ...,
               separate_threads: bool = ..., separate_callers: int = ...) -> None: ...


class FlameGraph:
    def __init__(self, profile: Profile, event: str | None = ..., *, height: int = ...) -> None: ...
    def _repr_html_(self) -> str: ...


class Recording:
    def __init__(self, *options: object, path: _Path | None = ..., **read_options: Any) -> None: ...
    @property
    def profile(self) -> Profile: ...
    @property
    def summary(self) -> str: ...
    def __enter__(self) -> Recording: ...
    def __exit__(self, *exception: object) -> None: ...


def load(*paths: _File, inline: bool = ..., lines: bool = ..., demangle: bool = ...,
         tiers: bool = ..., wakers: bool = ...,
         frames: str = ...,
         short_names: bool = ..., timeline: bool = ..., force: bool = ..., max_stack: int = ...,
         jobs: int = ..., symfs: _Path | None = ..., kallsyms: _Path | None = ...,
         buildid_dir: _Path | None = ..., cpus: _Numbers = ..., time: _Times = ...) -> Profile: ...


def samples(path: _File = ..., /, *, inline: bool = ..., lines: bool = ..., demangle: bool = ...,
            tiers: bool = ..., wakers: bool = ...,
            frames: str = ...,
            short_names: bool = ..., timeline: bool = ..., force: bool = ..., max_stack: int = ...,
            jobs: int = ..., symfs: _Path | None = ..., kallsyms: _Path | None = ...,
            buildid_dir: _Path | None = ..., cpus: _Numbers = ...,
            time: _Times = ...) -> SampleStream: ...


def record(*options: object, path: _Path | None = ..., **read_options: Any) -> Recording: ...
def merge(profiles: Iterable[Profile], /) -> Profile: ...
def printable(text: str, /) -> str: ...
def memprof(path: _File, /) -> Memprof: ...
