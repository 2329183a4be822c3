"""Gets to work() in the way that the argument names."""
import asyncio
import multiprocessing
import sys
import threading
import time


def work(seconds=0.25):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(n * n for n in range(3000))


def in_thread():
    work()


def in_worker():
    work(0.4)


def produce():
    yield work()


def relay():
    yield from produce()


async def serve():
    await asyncio.sleep(0)
    work()


async def handle():
    await serve()


class Outer:
    class Größe:
        @staticmethod
        def __init__():
            """A class is not defined here:
class Wrong:
            """
            def local():
                work()
            local()


def callers():
    threads = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for method in "fork", "spawn":
        worker = multiprocessing.get_context(method).Process(target=in_worker)
        worker.start()
        worker.join()
    list(relay())
    asyncio.run(handle())
    Outer.Größe()


def descend(depth):
    return descend(depth - 1) if depth > 1 else work()


def deep():
    sys.setrecursionlimit(2000)
    descend(1000)


def reuse():
    """Each function takes the memory of the last. Even ones call crc32, and odd ones hexlify."""
    data = bytes(20000)
    for number in range(10000, 22000):
        call = "hexlify" if number % 2 else "crc32"
        space = {"data": data}
        exec(f"from binascii import {call}\ndef f{number}(): {call}(data)\nf{number}()", space)
        space.clear()


def wait():
    print(flush=True)
    sys.stdin.readline()
    for _ in range(20):
        time.sleep(0.025)  # sleeps


if __name__ == "__main__":
    globals()[sys.argv[1]]()
