"""Two functions that take turns about every microsecond, each with a C function of its own."""
import sys
import time
from binascii import crc32, hexlify

DATA = bytes(range(256)) * 2


class Parser:
    def feed(self):
        crc32(DATA)  # sums


def encode():
    hexlify(DATA)  # encodes


def main(rounds):
    parser = Parser()
    for _ in range(rounds):
        parser.feed()  # feeds
        encode()


if sys.argv[1] == "forever":
    print(flush=True)
    main(10**12)
if sys.argv[2:]:
    time.sleep(float(sys.argv[2]))
end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    main(5000)
