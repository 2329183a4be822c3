"""Kernels and user spaces from Debian's suites, unpacked under build/guests.

apt works with a state of its own there, so nothing is installed on the host.
"""
import compileall
import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
DOWNLOADS = (ROOT / "build/guests").resolve()
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie", "newest": "sid"}
# A user space is of the host's own suite, so that it matches the cross-compiler.
HOST_SUITE = platform.freedesktop_os_release().get("VERSION_CODENAME", "sid")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


def made_once(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """A folder that is made again only when its recipe changes. Checkouts may share it."""
    folder, stamp = DOWNLOADS / name, DOWNLOADS / f"{name}.recipe"
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with open(DOWNLOADS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder.exists() and stamp.exists() and stamp.read_text() == recipe):
            print(f"  GUEST   {name}", file=sys.stderr, flush=True)
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            stamp.write_text(recipe)
    return folder


def mirror() -> str:
    sources = output("apt-get", "indextargets", "--no-release-info",
                     "--format", "$(REPO_URI) $(RELEASE)")
    for address, suite in map(str.split, sources.splitlines()):
        if suite == HOST_SUITE:
            return address
    sys.exit(f"apt has no source for {HOST_SUITE}: guests need a Debian system.")


class Archive:
    """One suite for one architecture. Its lists are always fresh, since sid changes daily."""

    def __init__(self, suite: str, architecture: str, folder: Path) -> None:
        self.state = folder / "apt"
        for name in ("lists/partial", "archives/partial", "empty"):
            (self.state / name).mkdir(parents=True)
        (self.state / "status").touch()
        (self.state / "sources.list").write_text(
            f"deb [signed-by={KEYRING} target=Packages] {mirror()} {suite} main\n")
        self.options = [f"-o{option}" for option in (
            f"Dir::Etc::sourcelist={self.state}/sources.list",
            f"Dir::Etc::sourceparts={self.state}/empty", f"Dir::State={self.state}",
            f"Dir::State::status={self.state}/status", f"Dir::Cache={self.state}",
            "Dir::Cache::pkgcache=pkgcache.bin", f"APT::Architecture={architecture}",
            f"APT::Architectures={architecture}", "APT::Install-Recommends=false",
            "APT::Sandbox::User=root", "Acquire::Retries=3")]
        self.apt("get", "-qq", "update", "--error-on=any")

    def apt(self, tool: str, *arguments: str) -> str:
        return output(f"apt-{tool}", *self.options, *arguments, cwd=self.state / "archives")

    def with_dependencies(self, packages: list[str]) -> list[str]:
        return re.findall(r"^Inst (\S+)", self.apt("get", "--simulate", "install", *packages), re.M)

    def unpack(self, packages: list[str]) -> None:
        """Unpacks into the folder, with /usr merged. No package's scripts are run."""
        folder = self.state.parent
        for name in ("bin", "sbin", "lib"):
            (folder / "usr" / name).mkdir(parents=True)
            (folder / name).symlink_to(f"usr/{name}")
        self.apt("get", "-qq", "download", *packages)
        for package in (self.state / "archives").glob("*.deb"):
            output("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -x '
                   "--keep-directory-symlink --exclude=./usr/share/{doc,locale,man}",
                   package, cwd=folder)
        shutil.rmtree(self.state)


def kernel(version: str, architecture: str, debug: bool = False) -> Path:
    """The folder of a kernel with its modules, or of their debug files."""
    package = f"linux-image-{architecture}{'-dbg' if debug else ''}"

    def make(folder: Path) -> None:
        archive = Archive(SUITES[version], architecture, folder)
        archive.unpack([name for name in archive.with_dependencies([package])
                        if name.startswith("linux-") and name != package])
        for modules in folder.glob("lib/modules/*"):
            output("/sbin/depmod", "-b", folder, modules.name)

    return made_once(f"linux-{version}-{architecture}{'-debug' if debug else ''}", package, make)


def busybox(architecture: str) -> Path:
    def make(folder: Path) -> None:
        Archive(HOST_SUITE, architecture, folder).unpack(["busybox-static"])

    return made_once(f"busybox-{architecture}", HOST_SUITE, make) / "bin/busybox"


def user_space(architecture: str) -> Path:
    """The root of a guest whose CPU is not the host's. It is the cross-compiler's sysroot too."""
    lines = (ROOT / "tests/guests/packages").read_text().splitlines()
    packages = [line.split()[0] for line in lines
                if not line.startswith("#") and f"[!{architecture}]" not in line]

    def make(folder: Path) -> None:
        archive = Archive(HOST_SUITE, architecture, folder)
        archive.unpack(archive.with_dependencies(packages))
        # The linker would follow an absolute link to the host's own library.
        for link in folder.glob("usr/lib/*-linux-gnu/*"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = os.path.relpath(f"{folder}{link.readlink()}", link.parent)
                link.unlink()
                link.symlink_to(target)
        for name in ("passwd", "group"):
            shutil.copy(folder / f"usr/share/base-passwd/{name}.master", folder / "etc" / name)
        (folder / "usr/bin/awk").symlink_to("mawk")
        for library in folder.glob("usr/lib/python3*"):
            compileall.compile_dir(library, quiet=2, stripdir=str(folder), prependdir="/")

    return made_once(f"root-{architecture}", " ".join([HOST_SUITE, *packages]), make)
