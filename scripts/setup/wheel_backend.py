# SPDX-License-Identifier: GPL-2.0-only
"""The build backend behind `pip install .`: make builds the extension, and this packs it."""
import base64
import hashlib
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"
METADATA = (
    f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n"
    f"Summary: {PROJECT['description']}\nLicense: {PROJECT['license']['text']}\n"
    f"Requires-Python: {PROJECT['requires-python']}\n"
)


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    interpreter = f"cp{sysconfig.get_config_var('py_version_nodot')}"
    platform = sysconfig.get_platform().replace("-", "_")
    tag = f"{interpreter}-{interpreter}{sys.abiflags}-{platform}"
    module = f"perfsf{sysconfig.get_config_var('EXT_SUFFIX')}"
    subprocess.run(["make", "O=build", "SANITIZE=", f"PYTHON={sys.executable}",
                    f"build/python/{module}"], check=True)

    files = {
        module: Path("build/python", module).read_bytes(),
        "perfsf-stubs/__init__.pyi": Path("util/python/module/perfsf.pyi").read_bytes(),
        f"{RELEASE}.dist-info/METADATA": METADATA.encode(),
        f"{RELEASE}.dist-info/WHEEL":
            f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = f"{RELEASE}.dist-info/RECORD"
    lines = [record_line(name, content) for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    wheel_name = f"{RELEASE}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return wheel_name
