"""Kernels that the BPF program must stay away from."""
import os

import pytest

from harness import compiled, need_root, perf_sf, refusal
from recordings import record, service


def as_debian(version):
    library = compiled("gcc", "-shared", "-fPIC", "other-release.c", name="release.so")
    return {**os.environ, "LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0",
            "RELEASE": "6.1.0-9-amd64", "VERSION": f"#1 SMP Debian {version}-1 (2023-05-08)"}


def test_a_kernel_that_could_lock_up_gets_the_user_unwinder():
    need_root()
    old, reason = as_debian("6.1.27"), "Linux 6.1.27 can lock up"
    assert "unwinder user" in record(service(), "spin", 50, env=old).stderr
    assert reason in refusal("record", "--unwinder", "bpf", "true", env=old)
    assert reason in perf_sf("doctor", env=old).stdout
    assert "unwinder bpf" in record(service(), "spin", 50, env=as_debian("6.1.37")).stderr


@pytest.mark.guest_only(kernel="5.10")
def test_a_kernel_without_the_helpers_gets_the_user_unwinder():
    assert "unwinder user" in record(service(), "spin", 50).stderr
    assert "needs Linux 6.1 or later" in refusal("record", "-q", "--unwinder", "bpf", "true")
