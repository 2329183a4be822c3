"""The mix that the soak test records. Each activity repeats in a process of its own.

It runs in a private /tmp, until the file "stop" appears. While the file "flood" exists, it makes
more mappings than a stopped recorder's rings can hold.
"""
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from multiprocessing.connection import wait
from pathlib import Path

TEMPLATE_ID, TEMPLATE_BUILD_ID = "0badc0de", bytes(range(100, 120))
SOURCES = {"program": ["soak.c"], "library": ["-shared", "-fPIC", "-xc", "soak-code.h"]}
FRAMES = 16, 96
templates = {}


def compile_to(path, form, identity, frame, build_id):
    subprocess.run(["gcc", "-O2", "-g", "-fno-plt", f"-DID={identity}", f"-DFRAME={frame}",
                    f"-Wl,--build-id={build_id}", *SOURCES[form], "-o", path], check=True)


def make_templates():
    for form in SOURCES:
        for frame in FRAMES:
            for has_id, build_id in (True, f"0x{TEMPLATE_BUILD_ID.hex()}"), (False, "none"):
                compile_to("template", form, TEMPLATE_ID, frame, build_id)
                templates[form, frame, has_id] = Path("template").read_bytes()


def new_identity():
    return random.randbytes(4).hex()


def install(path, form="program", has_id=None):
    """Puts a new build at the path, in one of the three ways that installers have."""
    has_id = random.random() < 0.5 if has_id is None else has_id
    image = templates[form, random.choice(FRAMES), has_id].replace(
        TEMPLATE_ID.encode(), new_identity().encode()).replace(
        TEMPLATE_BUILD_ID, random.randbytes(len(TEMPLATE_BUILD_ID)))
    way = random.choice(["overwrite", "delete", "rename"])
    target = Path(f"{path}.new" if way == "rename" else path)
    if way == "delete":
        target.unlink(missing_ok=True)
    target.write_bytes(image)
    target.chmod(0o755)
    target.rename(path)
    return f"./{path}"


def start(*command, **options):
    return subprocess.Popen(command, close_fds=False, **options)


def finish(*processes):
    for process in processes:
        process.communicate()
        assert process.returncode == 0, process.args


def run(*command):
    finish(start(*command))


def every(seconds):
    """Keeps a steady pace, so that the recorder has as much to remember early as late."""
    while not os.path.exists("stop"):
        deadline = time.monotonic() + seconds
        yield
        time.sleep(max(0, deadline - time.monotonic()))


def start_server(name, kind):
    return start(install(name), f"kind={kind}", "serve", stdin=subprocess.PIPE,
                 stdout=subprocess.PIPE, text=True)


def ask(server, step):
    print(step, file=server.stdin, flush=True)
    assert server.stdout.readline(), server.args


def upgrades():
    for _ in every(0.25):
        run(install("with-id", has_id=True), "kind=build-id", "own", "own")
        run(install("without-id", has_id=False), "kind=no-build-id", "own", "own")


def builds():
    for _ in every(4):
        compile_to("built", "program", new_identity(), random.choice(FRAMES),
                   random.choice(["sha1", "none"]))
        run("./built", "kind=compiled", *["own"] * 10)


def deletions():
    for _ in every(0.5):
        name = f"job-{new_identity()}"
        job = start_server(name, "deleted")
        if random.random() < 0.5:
            ask(job, "own")
        os.unlink(name)
        for _ in range(3):
            ask(job, "own")
        finish(job)


def libraries():
    """One process lasts for the whole run, and loads each new library where the last one was."""
    host = start_server("host", "dlopen")
    for _ in every(0.1):
        if os.path.exists("flood"):
            ask(host, "flood=5000")
        name = random.choice(["plugin.so", f"plugin-{new_identity()}.so"])
        ask(host, f"load={install(name, 'library')}")
        if name != "plugin.so":
            os.unlink(name)
    finish(host)


def threads():
    server = start_server("storm", "threads")
    for _ in every(0.5):
        ask(server, "threads=200")
    finish(server)


def start_container(root):
    """Each container has its own /tmp, in which pid 1 runs /tmp/app."""
    os.mkdir(root)
    install(f"{root}/app")
    install(f"{root}/plugin.so", "library")
    jit = random.choice(["map", "dump"])
    steps = [["kind=container", "own", "load=/tmp/plugin.so", "kind=container-jit", f"{jit}={slot}",
              "sleep=50"] for slot in range(4)]
    return start("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c",
                 f'mount --bind {root} /tmp && exec "$@"', "sh", "/tmp/app", *sum(steps, []))


def containers():
    roots = "root-a", "root-b"
    for _ in every(1):
        finish(*[start_container(root) for root in roots])
        for root in roots:
            shutil.rmtree(root)


def runtime(name, kind, step, slots):
    """A process that generates code for several rotations, and is then replaced."""
    for _ in every(0):
        server = start_server(name, kind)
        for count, _ in zip(range(32), every(0.25)):
            ask(server, f"{step}={count % slots}")
            ask(server, f"again={random.randrange(min(count + 1, slots))}")
        finish(server)


def maps():
    runtime("mapper", "jit-map", "map", 32)


def rewritten_maps():
    runtime("remapper", "jit-map-reuse", "map", 4)


def dumps():
    runtime("dumper", "jitdump", "dump", 4)


def successors():
    """Other code runs at the same address under the same pid, after an exec or an exit."""
    for _ in every(0.5):
        program = install("successor")
        first, second = (random.choice(["map", "append", "dump", "bare"]) for _ in range(2))
        change = random.choice([[f"exec={program}"], ["exit", "same-pid"]])
        before, after = ([f"kind={'jit-nameless' if step == 'bare' else 'jit-same-pid'}",
                          f"{step}=0", f"sleep={random.choice([0, 150])}"]
                         for step in (first, second))
        run(program, "fork", *before, *change, *after, "exit")


ACTIVITIES = (upgrades, builds, deletions, libraries, threads, containers, maps, rewritten_maps,
              dumps, successors)


def main():
    for name, descriptor in ("SOAK_LOG", os.open("log", os.O_WRONLY | os.O_APPEND)), (
            "SOAK_PROC", os.open("/proc", os.O_RDONLY)):
        os.set_inheritable(descriptor, True)
        os.environ[name] = str(descriptor)
    make_templates()
    workers = [multiprocessing.get_context("fork").Process(target=activity)
               for activity in ACTIVITIES]
    for worker in workers:
        worker.start()
    print("started", flush=True)
    wait([worker.sentinel for worker in workers])
    Path("stop").touch()
    for worker in workers:
        worker.join()
    return any(worker.exitcode for worker in workers)


if __name__ == "__main__":
    sys.exit(main())
