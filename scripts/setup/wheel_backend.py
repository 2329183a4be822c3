# SPDX-License-Identifier: GPL-2.0-only
"""The build backend behind `pip install`: make builds the module and the command, and this packs
them. The command's files go where `make install` puts them, relative to the environment."""
import base64
import hashlib
import io
import os
import shlex
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"
METADATA = (
    f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n"
    f"Summary: {PROJECT['description']}\nLicense: {PROJECT['license']['text']}\n"
    f"Requires-Python: {PROJECT['requires-python']}\n"
).encode()
INTERPRETER = f"cp{sysconfig.get_config_var('py_version_nodot')}"
TAG = f"{INTERPRETER}-{INTERPRETER}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"
MODULE = f"perfsf{sysconfig.get_config_var('EXT_SUFFIX')}"
COMMAND = f"{RELEASE}.data/scripts/perf-sf"
SUPPORT = f"{RELEASE}.data/data/lib/perf-sf"
BUILD = Path("build").absolute()
SOURCES = ("COPYING", "Documentation", "Makefile", "README.md", "arch", "builtin", "pyproject.toml",
           "scripts", "tests", "util")
# The host of handler scripts embeds Python, which some builds of Python do not allow.
CAN_EMBED = Path(sysconfig.get_config_var("LIBDIR"),
                 f"libpython{sysconfig.get_config_var('LDVERSION')}.so").exists()


def make(host: str) -> None:
    """Builds for the interpreter behind any venv, since pip may remove its own venv afterwards."""
    python = getattr(sys, "_base_executable")
    subprocess.run(["make", "O=build", "SANITIZE=", f"PYTHON={python}", f"SCRIPT_HOST={host}",
                    "build/perf-sf", f"build/python/{MODULE}", *["script-host"] * CAN_EMBED],
                   check=True)


def files_under(path: Path) -> list[Path]:
    return [file for file in [path, *sorted(path.rglob("*"))]
            if file.is_file() and "__pycache__" not in file.parts]


def without_debug_information(path: Path) -> bytes:
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["strip", "--strip-debug", "-o", copy.name, path], check=True)
        return Path(copy.name).read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_wheel(directory: str, files: dict[str, bytes]) -> str:
    files["perfsf-stubs/__init__.pyi"] = Path("util/python/module/perfsf.pyi").read_bytes()
    files[f"{RELEASE}.dist-info/COPYING"] = Path("COPYING").read_bytes()
    files[f"{RELEASE}.dist-info/METADATA"] = METADATA
    files[f"{RELEASE}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode())
    record = f"{RELEASE}.dist-info/RECORD"
    lines = [record_line(name, content) for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    wheel_name = f"{RELEASE}-{TAG}.whl"
    with zipfile.ZipFile(Path(directory, wheel_name), "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == COMMAND else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    # The checkout's own host may be for another Python, and must stay so.
    interpreter = hashlib.sha256(os.fsencode(sys.base_prefix + TAG)).hexdigest()[:16]
    host = f"build/wheel/{interpreter}/script-host.so"
    make(host)
    files = {MODULE: without_debug_information(BUILD / "python" / MODULE),
             COMMAND: without_debug_information(BUILD / "perf-sf")}
    if CAN_EMBED:
        # Scripts import this copy of the module, whichever venv they run in.
        files[f"{SUPPORT}/{MODULE}"] = files[MODULE]
        files[f"{SUPPORT}/script-host.so"] = without_debug_information(Path(host))
        for path in files_under(BUILD / "python/scripts"):
            files[f"{SUPPORT}/{path.relative_to(BUILD / 'python')}"] = path.read_bytes()
    return write_wheel(wheel_directory, files)


def build_editable(wheel_directory: str, config_settings: object = None,
                   metadata_directory: object = None) -> str:
    """The module and the command are those under build/, so `make` renews them."""
    make("build/python/script-host.so")
    # The module's own folder also has one called "scripts", which must not become importable.
    link = BUILD / "editable" / MODULE
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(f"../python/{MODULE}")
    launcher = f'#!/bin/sh\nexec {shlex.quote(str(BUILD / "perf-sf"))} "$@"\n'
    return write_wheel(wheel_directory, {"perfsf.pth": os.fsencode(link.parent) + b"\n",
                                         COMMAND: os.fsencode(launcher)})


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{RELEASE}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz", dereference=True) as archive:
        for source in SOURCES:
            for path in files_under(Path(source)):
                archive.add(path, f"{RELEASE}/{path}", filter=without_owner)
        information = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        information.size = len(METADATA)
        archive.addfile(information, io.BytesIO(METADATA))
    return name
