"""The buildid-cache command, and what a rotating recorder removes from the cache."""
import hashlib
import os
import re
import shutil
import struct
import time
from pathlib import Path

import pytest

from harness import compiled, need_root, perf, perf_sf, refusal, run
from rotation import finished_files, recording

DAY = 86400

pytestmark = pytest.mark.usefixtures("cache")


def install(name, path=None, ids="sha1"):
    program = compiled("gcc", "-O2", "-g", "-fno-builtin", f"-Wl,--build-id={ids}",
                       f"-DHOT=hot_{name}", "symbols-spin.c", name="spin")
    Path(path or name).unlink(missing_ok=True)
    return Path(shutil.copy(program, path or name)).absolute()


def manage(*options):
    return perf_sf("buildid-cache", *options).stdout.splitlines()


def cached():
    """The base names of the test's own programs that are in the cache."""
    return sorted(Path(line).name for line in manage("-l") if str(Path.cwd()) in line)


def line(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1] + f" {path}"


def perfs(cache, *arguments):
    return perf("--buildid-dir", cache, *arguments).stdout.splitlines()


def test_perf_and_perf_sf_manage_each_others_entries(cache):
    one, two = install("one"), install("two")
    manage("-a", "one")
    perfs(cache, "buildid-cache", "-a", "two")
    assert sorted(manage("-l")) == sorted(perfs(cache, "buildid-cache", "-l")) == \
        sorted([line(one), line(two)])
    manage("-r", "two")
    assert perfs(cache, "buildid-cache", "-l") == [line(one)]
    perfs(cache, "buildid-cache", "-r", "one")
    assert manage("-l") == []


def test_remove_takes_one_build_and_purge_all_of_a_path(cache):
    for name, path in [("one", "app"), ("two", "app"), ("three", "app"), ("four", "other")]:
        manage("--add", install(name, path))
    assert manage("-v", "--remove", "app") == [f"Removed {line(Path('app').absolute())}"]
    assert cached() == ["app", "app", "other"]
    os.unlink("app")
    assert len(manage("-n", "-p", "app")) == 2 and len(cached()) == 3
    manage("--purge", "app")
    assert cached() == ["other"]
    manage("--purge-all")
    assert list(cache.iterdir()) == []


def test_purging_leaves_what_is_no_entry(cache):
    mine = cache / "work" / ("ab" * 20) / "notes.txt"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    manage("-a", install("one"), "-P")
    assert mine.exists() and cached() == []


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_adding_what_is_missing_restores_names(ids):
    perf_sf("record", "-N", "-e", "cpu-clock:u", "--", install("one", ids=ids))
    missing = [text for text in manage("-M", "perf.data") if text.endswith("/one")]
    assert len(missing) == 1
    os.rename("one", "moved")
    assert " hot_one" not in perf_sf("script").stdout
    assert manage("-v", "-a", "moved") == ["Added " + missing[0].replace("/one", "/moved")]
    assert " hot_one" in perf_sf("script").stdout
    assert missing[0] not in manage("--missing", "perf.data")


def test_a_file_that_the_first_release_stored_under_its_inode_is_not_missing(cache):
    path = install("one", ids="none")
    perf("record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "perf.data", path)
    assert f"- {path}" in manage("-M", "perf.data")
    mappings = perf("script", "--show-mmap-events", "-F", "ip").stdout
    inode, generation = re.search(r" (\d+) (\d+)\]: r-xp .*/one$", mappings, re.M).groups()
    stored = hashlib.sha1(f"{inode}:{generation}:{path}".encode()).hexdigest()
    os.renames(path, cache / ".build-id" / stored[:2] / stored[2:] / "elf")
    assert f"- {path}" not in manage("-M", "perf.data")
    assert " hot_one" in perf_sf("script").stdout


@pytest.mark.parametrize("option, file", [("-u", "one"), ("-a", "one.debug")])
def test_a_stripped_copy_gets_names_by_update_or_from_a_debug_file(option, file):
    run("objcopy", "--only-keep-debug", install("one"), "one.debug")
    run("strip", "one", "-o", "app")
    perf_sf("record", "-e", "cpu-clock:u", "--", "./app")
    os.unlink("app")
    assert " hot_one" not in perf_sf("script").stdout
    manage(option, file)
    assert " hot_one" in perf_sf("script").stdout


def test_prune_by_age_and_by_size_takes_the_least_recently_used(cache):
    for days, name in enumerate(["one", "two", "three", "four"]):
        manage("-a", install(name))
        entry, = cache.glob(f"**/{name}/*")
        os.utime(entry, (time.time() - (days + 0.5) * DAY,) * 2)
    perf_sf("record", "-e", "cpu-clock:u", "--", "./four")
    assert len(manage("--prune", "2d", "--dry-run")) == 1 and len(cached()) == 4
    manage("--prune", "2d")
    assert cached() == ["four", "one", "two"]
    total = sum(int(text.split()[2]) for text in manage("-l", "-v"))
    assert total == sum(file.stat().st_size for file in cache.glob("[!.]*/**/*") if file.is_file())
    manage(f"--prune={total}B,9d")
    assert cached() == ["four", "one", "two"]
    manage(f"--prune={total - 1}B")
    assert cached() == ["four", "one"]


def test_files_are_taken_from_another_mount_namespace():
    need_root()
    path, inside = install("one"), install("two")
    with recording("-N") as shell:
        pid = int(shell.run("unshare -m sh -c 'mount --bind two one; sleep 120 >&- & echo $!'"))
        try:
            manage("--target-ns", pid, "-a", path)
        finally:
            os.kill(pid, 9)
    assert manage("-l") == [line(inside).replace("/two", "/one")]


def test_a_link_in_another_namespace_leads_to_its_own_files():
    need_root()
    path, inside = install("one"), install("two")
    os.symlink(path, "link")
    with recording("-N") as shell:
        pid = int(shell.run("unshare -m sh -c 'mount --bind two one; sleep 120 >&- & echo $!'"))
        try:
            manage("--target-ns", pid, "-a", Path("link").absolute())
        finally:
            os.kill(pid, 9)
    assert manage("-l") == [line(inside).replace("/two", "/link")]


def test_an_id_of_one_byte_leads_nowhere_outside_the_cache(cache):
    program = install("one", ids="0xab")
    outside = Path(*program.parts[1:], "ab")
    outside.mkdir(parents=True)
    manage("-a", program)
    assert not os.listdir(outside)
    assert [path.read_bytes() for path in cache.rglob("elf")] == [program.read_bytes()]


def test_kcore_is_cut_down_to_the_code(cache):
    start, module = 0xffffffff81000000, 0xffffffffc0000000
    for directory in ("proc", "sys/kernel"):
        os.makedirs(directory)
    Path("sys/kernel/notes").write_bytes(struct.pack("III4s", 4, 20, 3, b"GNU") + b"\xab" * 20)
    Path("proc/kallsyms").write_text(f"{start + 4:x} T _stext\n{start + 8:x} T _etext\n")
    Path("proc/modules").write_text(f"ext4 6 0 - Live {module:#x}\n")
    header = struct.pack("<16sHHIQQQI3H6x", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2)
    segments = b"".join(struct.pack("<II6Q", 1, 7, offset, address, 0, 12, 12, 1)
                        for offset, address in [(176, start), (188, module)])
    Path("proc/kcore").write_bytes(header + segments + b"dataTEXTdataMODULEsecret")
    manage("-k", "proc/kcore", "--kcore", "proc/kcore")
    copy, = cache.glob(f"?kernel.kcore?/{'ab' * 20}/*/kcore")
    assert copy.read_bytes()[176:] == b"TEXTMODULE"
    assert re.findall(r"LOAD +\w+ (\w+)", run("readelf", "-lW", copy).stdout) == \
        [f"{start + 4:#x}", f"{module:#x}"]
    assert {text.split()[1] for text in manage("-l")} == {"[kernel.kallsyms]", "[kernel.kcore]"}
    manage("-f", "-k", "proc/kcore")
    assert len(list(cache.glob("?kernel.kcore?/*/*/kcore"))) == 2
    assert "not the memory of" in refusal("buildid-cache", "-k", install("one"))


def test_bad_requests_are_refused_and_good_files_still_added():
    Path("text").write_text("no program")
    for options, cause in [((), "say what to do"), (("--prune", "5"), "takes a size"),
                           (("--prune", ""), "takes a size"), (("-n", "-a", "text"), "--dry-run"),
                           (("-r", "absent"), "No such file"), (("-M", "text"), "text"),
                           (("-a", f"text,{install('one')}"), "not an ELF file")]:
        assert cause in refusal("buildid-cache", *options)
    assert cached() == ["one"]


def rotating(**named):
    return recording("--unwinder", "user", "--switch-output", "--switch-max-files", "1", **named)


def test_rotation_removes_what_only_its_removed_files_needed():
    with rotating() as recorder:
        recorder.run(f"{install('one')}; {install('two')}")
        recorder.rotate()
        assert cached() == ["one", "two"]
        recorder.run("./two")
        recorder.rotate()
        assert cached() == ["two"]
        recorder.run("./one")
    assert cached() == ["one"]
    os.unlink("one")
    assert " hot_one" in perf_sf("script", "-i", *finished_files()).stdout


def record_with_perf(cache, program):
    perfs(cache, "record", "-q", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "other", program)


@pytest.mark.parametrize("when", ["before", "meanwhile"])
@pytest.mark.parametrize("need", [
    lambda cache: perf_sf("record", "-e", "cpu-clock:u", "-o", "other", "--", "./one"),
    lambda cache: manage("-a", "one"),
    lambda cache: record_with_perf(cache, "./one"),
    lambda cache: record_with_perf(cache, install("one", "elsewhere")),
], ids=["recording", "added", "perf", "perf-at-another-path"])
def test_rotation_leaves_what_anyone_else_has_needed(need, when, cache):
    build_id = line(install("one")).split()[0]
    if when == "before":
        need(cache)
    with rotating() as recorder:
        recorder.run("./one")
        recorder.rotate()
        if when == "meanwhile":
            need(cache)
    assert (cache / ".build-id" / build_id[:2] / build_id[2:] / "elf").exists()


@pytest.mark.parametrize("take", [os.rename, os.link])
def test_rotation_leaves_what_a_file_that_was_taken_away_needs(take):
    with rotating() as recorder:
        recorder.run(install("one"))
        take(recorder.rotate(), "taken")
    assert cached() == ["one"]


def test_of_two_rotating_recorders_the_last_removes_an_entry():
    with rotating(output="first") as first:
        with rotating(output="second") as second:
            for recorder in (first, second):
                recorder.run(install("one"))
                recorder.rotate()
        assert cached() == ["one"]
    assert cached() == []


def test_adding_keeps_the_better_copy(cache):
    whole = install("one").read_bytes()
    run("strip", "one", "-o", "bare")
    run("strip", "-g", "one", "-o", "named")
    run("strip", "--keep-section=.debug_*", "one", "-o", "lined")

    def add(name):
        said = perf_sf("buildid-cache", "--add", name).stderr
        stored, = cache.glob(".build-id/*/*/elf")
        return stored.read_bytes(), said

    named = Path("named").read_bytes()
    assert add("bare") == (Path("bare").read_bytes(), "")
    assert add("named") == add("bare") == (named, "")
    stored, said = add("lined")
    assert stored == named and "--update replaces it" in said
    assert add("one") == add("named") == (whole, "")
