"""Prints what a tracer could change: failed waits, the signals that came, and its children."""
import ctypes
import os
import select
import signal
import subprocess
import time

libc = ctypes.CDLL(None, use_errno=True)
poller, room = select.epoll(), ctypes.create_string_buffer(64)
received, interrupted = [], 0
signal.signal(signal.SIGUSR1, lambda *_: received.append(1))
for _ in range(300):
    end = time.process_time() + 0.0009
    while time.process_time() < end:
        sum(range(300))
    os.kill(os.getpid(), signal.SIGUSR1)
    interrupted += libc.epoll_wait(poller.fileno(), room, 1, 1) != 0
# A signal that is ignored must not end a wait.
child = subprocess.Popen(["sleep", "0.05"])
interrupted += libc.epoll_wait(poller.fileno(), room, 1, 200) != 0
child.wait()
print(len(received), interrupted, signal.sigpending(), flush=True)
subprocess.run(["grep", "TracerPid", "/proc/self/status"])
os.execlp("sh", "sh", "-c", "grep TracerPid /proc/$$/status; exit 7")
