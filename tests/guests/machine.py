"""A QEMU guest that runs one command, under software emulation and without a network.

The guest sees the host's files at their own paths, read-only, and has an empty /tmp.
"""
import json
import lzma
import os
import platform
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import debian
from debian import ROOT

TIMED_OUT, CRASHED = 124, 125


@dataclass(frozen=True)
class Cpu:
    architecture: str
    board: str
    model: str
    console: str
    bus: str


CPUS = {
    "x86_64": Cpu("amd64", "q35", "Nehalem,+smap,+smep", "ttyS0", "pci"),
    "aarch64": Cpu("arm64", "virt", "cortex-a72", "ttyAMA0", "pci"),
    "s390x": Cpu("s390x", "s390-ccw-virtio", "max", "ttysclp0", "ccw"),
}


@dataclass
class Guest:
    cpu: str
    kernel: str
    build: Path | None = None
    model: str | None = None
    cycles: bool = False
    smp: bool = False
    debug_files: bool = False
    boot_options: str = ""
    shared: list[Path] = field(default_factory=list)
    writable: list[Path] = field(default_factory=list)
    timeout: float = 280

    @property
    def is_native(self) -> bool:
        return self.cpu == platform.machine()

    @property
    def programs(self) -> Path:
        return (self.build or ROOT / "build" / ("" if self.is_native else self.cpu)).resolve()

    def kernel_files(self, debug: bool = False) -> Path:
        return debian.kernel(self.kernel, CPUS[self.cpu].architecture, debug)

    def root(self) -> Path:
        return Path("/") if self.is_native else debian.user_space(CPUS[self.cpu].architecture)


def copy_boot_modules(kernel: Path, folder: Path) -> None:
    """Numbers them in the order of loading, since the boot's busybox has no modprobe."""
    release = next(kernel.glob("lib/modules/*")).name
    lines = subprocess.run(
        ["/sbin/modprobe", "-d", kernel, "-S", release, "--show-depends", "-a", "virtio_pci",
         "virtio_console", "9pnet_virtio", "9p"], capture_output=True, text=True).stdout
    paths = [Path(line.split()[1]) for line in lines.splitlines() if line.startswith("insmod")]
    for number, path in enumerate(dict.fromkeys(paths)):
        data = path.read_bytes()
        (folder / f"{number:02}.ko").write_bytes(
            lzma.decompress(data) if path.suffix == ".xz" else data)


def write_initramfs(guest: Guest, command: list[str], writable: list[Path], work: Path) -> None:
    folder = work / "initramfs"
    folder.mkdir()
    shutil.copy(debian.busybox(CPUS[guest.cpu].architecture), folder)
    shutil.copy(ROOT / "tests/guests/init", folder)
    copy_boot_modules(guest.kernel_files(), folder)
    shared = [ROOT, ROOT.parent / "shared", guest.programs, debian.DOWNLOADS,
              *(path.resolve() for path in [ROOT / "build/conda", *guest.shared])]
    settings = {
        "root": guest.root(), "kernel": guest.kernel_files(), "work": work, "checkout": ROOT,
        "debug": guest.kernel_files(debug=True) if guest.debug_files else "",
        "programs": guest.programs, "command": shlex.join(command),
        "shared": "\n".join(str(path) for path in shared if path.exists()),
        "writable": "\n".join(map(str, writable)),
    }
    (folder / "settings").write_text(
        "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in settings.items()))
    subprocess.run("find . | cpio --quiet -o -H newc >../initrd", shell=True, check=True,
                   cwd=folder)


def processor_options(guest: Guest) -> list[str]:
    model = guest.model or CPUS[guest.cpu].model
    if guest.cpu == "aarch64" and model == "max":
        # The architected cipher for pointers is several times slower to emulate.
        model += ",pauth-impdef=on"
    if guest.cpu == "aarch64" and not guest.cycles:
        model += ",pmu=off"
    # By the host's clock, a busy host leaves the guest no time between one sample and the next.
    # So the clock counts instructions, 2 ns each, which QEMU does well for one CPU only.
    return ["-cpu", model, *(["-smp", "2"] if guest.smp else ["-icount", "shift=1"])]


def qemu_words(guest: Guest, writable: list[Path], ports: dict[str, int], work: Path) -> list[str]:
    cpu = CPUS[guest.cpu]
    words = [f"qemu-system-{guest.cpu}", "-M", cpu.board, "-accel", "tcg", "-m", "2G",
             *processor_options(guest), "-nodefaults", "-display", "none", "-no-reboot",
             "-serial", f"file:{work}/console", "-initrd", f"{work}/initrd",
             "-kernel", str(next(guest.kernel_files().glob("**/vmlinuz*"))),
             "-append", f"console={cpu.console} quiet panic=-1 oops=panic mitigations=off "
                        f"cryptomgr.notests sysctl.kernel.perf_event_paranoid=2 "
                        f"{guest.boot_options}",
             "-device", f"virtio-serial-{cpu.bus}"]
    for name, descriptor in ports.items():
        words += ["-chardev", f"socket,id={name},fd={descriptor}",
                  "-device", f"virtserialport,chardev={name},name={name}"]
    exports = {"host": "/,readonly=on", **{f"w{n}": str(path) for n, path in enumerate(writable)}}
    for tag, path in exports.items():
        words += ["-fsdev", f"local,id={tag},security_model=none,multidevs=remap,path={path}",
                  "-device", f"virtio-9p-{cpu.bus},fsdev={tag},mount_tag={tag}"]
    return words


def relay_output(port: socket.socket) -> None:
    while data := port.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


def compile_for(guest: Guest, port: socket.socket) -> None:
    """Runs the compilers that harness.compiled() asks for, at the host's speed."""
    for line in port.makefile():
        compiler, *arguments = json.loads(line)
        if not guest.is_native:
            triple = f"{guest.cpu}-linux-gnu"
            if compiler.startswith("clang"):
                arguments.append(f"--target={triple}")
            elif not compiler.startswith(triple):
                compiler = f"{triple}-{compiler}"
        result = subprocess.run(["env", compiler, *arguments], capture_output=True, text=True)
        port.sendall(json.dumps([result.returncode, result.stderr]).encode() + b"\n")


def run_qemu(guest: Guest, writable: list[Path], work: Path) -> None:
    (output, guest_output), (compiler, guest_compiler) = socket.socketpair(), socket.socketpair()
    ports = {"output": guest_output.fileno(), "compiler": guest_compiler.fileno()}
    relay = threading.Thread(target=relay_output, args=[output])
    relay.start()
    threading.Thread(target=compile_for, args=[guest, compiler], daemon=True).start()
    try:
        # setpriv ends the guest if this program is killed.
        subprocess.run(["setpriv", "--pdeathsig", "KILL",
                        *qemu_words(guest, writable, ports, work)], check=True,
                       stdin=subprocess.DEVNULL, pass_fds=[*ports.values()], timeout=guest.timeout)
    finally:
        guest_output.close()
        guest_compiler.close()
        relay.join()


def run(guest: Guest, command: list[str]) -> int:
    """Copies the command's output and errors to standard output, and returns its exit status."""
    workloads = ROOT / "build/workloads"
    workloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="guest-", dir=ROOT / "build") as name:
        work = Path(name)
        writable = [work, workloads, *(path.resolve() for path in guest.writable)]
        write_initramfs(guest, command, writable, work)
        try:
            run_qemu(guest, writable, work)
            if (work / "status").exists():
                return int((work / "status").read_text())
            status, problem = CRASHED, "stopped before the command ended"
        except subprocess.TimeoutExpired:
            status, problem = TIMED_OUT, f"was still running after {guest.timeout:.0f} s"
        print(f"\nThe guest {problem}. Its console:",
              (work / "console").read_text(errors="replace")[-8000:], sep="\n", file=sys.stderr)
        return status


def pytest_command(arguments: list[str]) -> list[str]:
    # Finding the host's plugins would take an emulated CPU many seconds.
    return ["env", "-C", str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
            f"CI={os.environ.get('CI', '')}", "python3", "-m", "pytest", *arguments]
