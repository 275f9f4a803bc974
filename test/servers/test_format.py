"""A second reader and hasher, written from docs/format.md, agrees with the golden files."""

import ctypes
import ctypes.util
import functools
import struct
import unittest
from collections import Counter

from scripts.harness import ROOT

XXH3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
XXH3.restype = ctypes.c_uint64
XXH3.argtypes = [ctypes.c_char_p, ctypes.c_size_t]


def of_bytes(data):
    return XXH3(data, len(data))


def word(number):
    return (number % 2**64).to_bytes(8, "little")


def of_integer(number):
    return of_bytes(word(number))


def chain(*words):
    return functools.reduce(lambda a, b: of_bytes(word(a) + word(b)), words)


class Sketch:
    def __init__(self, data):
        assert int.from_bytes(data[-4:], "little") == of_bytes(data[:-4]) % 2**32
        self.rest = data[:-4]
        self.type = {0xE1: "theta", 0xD1: "hll"}[self.number(1)]
        self.hashing, self.encoding = divmod(self.number(1), 16)
        self.kind, self.size = self.number(1), self.varint()
        self.fingerprint = self.number(4) if self.kind >= 128 else 0
        self.seed = self.varint() if self.hashing else 0
        self.settings = self.number(2) if self.hashing == 6 else None
        self.threshold = self.varint() if self.encoding == 1 else None
        if self.encoding < 2:
            self.hashes = self.gaps(self.varint())
        else:
            self.read_registers()
        assert not self.rest

    def number(self, size):
        taken, self.rest = self.rest[:size], self.rest[size:]
        return int.from_bytes(taken, "little")

    def varint(self):
        byte = self.number(1)
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def packed(self, count, width):
        bits = self.number((count * width + 7) // 8)
        return [bits >> i * width & (1 << width) - 1 for i in range(count)]

    def gaps(self, count):
        numbers = [-1]
        for done in range(0, count, 32):
            for gap in self.packed(min(32, count - done), self.number(1)):
                numbers.append(numbers[-1] + gap + 1)
        return numbers[1:]

    def rank_counts(self):
        first = self.number(1)
        return +Counter({first + i: self.varint() for i in range(self.number(1))})

    def levels(self, left, count):
        if left == 0:
            return self.packed(count, 8)
        width = self.number(1)
        table, escapes = self.packed(2**width - 1, 8), self.varint()
        codes = self.packed(count, width)
        escaped = iter(self.levels(left - 1, escapes))
        return [table[code] if code < len(table) else next(escaped) for code in codes]

    def read_registers(self):
        highest = self.rank_counts()
        history = self.rank_counts() if self.hashing == 0 else Counter()
        if self.encoding == 2:
            entries = dict(divmod(entry, 256) for entry in self.gaps(highest.total()))
            self.registers = [entries.get(index, 0) for index in range(2**self.size)]
        else:
            self.registers = self.levels(self.number(1), 2**self.size)
        assert highest == Counter(r >> 2 for r in self.registers if r)
        assert history == Counter(
            (r >> 2) - below for r in self.registers for below in (1, 2) if r & 4 >> below
        )


def registers_of(hashes, precision):
    seen = [set() for _ in range(2**precision)]
    for value in hashes:
        index, rest = divmod(value, 2 ** (48 - precision))
        seen[index].add(49 - precision - rest.bit_length())
    tops = [max(ranks, default=0) for ranks in seen]
    return [t << 2 | (t - 1 in s) << 1 | (t - 2 in s) for t, s in zip(tops, seen, strict=True)]


DAY = 86_400_000_000
MOMENT = 9863 * DAY + (3 * 60 + 4) * 60_000_000
A, B, C = (of_bytes(letter) for letter in (b"a", b"b", b"c"))
ONE = of_integer(1)
NUMBERS = chain(0, 2 << 32) % 2**32
JSON_LIST = chain(5, chain(0, chain(3, ONE), chain(4, B), chain(1, 0)))

# The kind, fingerprint and hash of each value in sql/golden.sql, in its order.
VALUES = [
    (2, 0, of_integer(-2)),
    (2, 0, chain(1, 1, 1, 2345, 6780)),
    (2, 0, chain(0, 7, 100)),
    (2, 0, chain(0xC000, 0)),
    (2, 0, chain(0xF000, 0)),
    (3, 0, of_bytes(struct.pack("<d", 1.5))),
    (3, 0, of_integer(0x7FF8000000000000)),
    (4, 0, of_bytes(b"")),
    (4, 0, of_bytes("héllo".encode())),
    (4, 0, of_bytes(b"long" * 100)),
    (5, 0, of_bytes(b"\x00\xff")),
    (6, 0, of_bytes(bytes.fromhex("a0eebc999c0b4ef8bb6d6bb9bd380a11"))),
    (7, 0, ONE),
    (8, 0, of_integer(9863)),
    (9, 0, of_integer(3723_000_000)),
    (10, 0, of_bytes(struct.pack(">qi", 3723_000_000, -4 * 3600))),
    (11, 0, of_integer(MOMENT)),
    (12, 0, of_integer(MOMENT)),
    (13, 0, chain(29, DAY * 23 // 24)),
    (14, 0, chain(of_bytes(bytes([10, 0, 0, 1])), 8)),
    (14, 0, chain(of_bytes(bytes(15) + b"\x01"), 128)),
    (15, 0, of_bytes(bytes.fromhex("08002b010203"))),
    (16, 0, of_bytes(bytes.fromhex("08002b0102030405"))),
    (17, 0, of_bytes(struct.pack(">iB", 3, 0b10100000))),
    (18, 0, of_integer(150)),
    (19, 0, chain(6, chain(chain(4, A), JSON_LIST) + chain(chain(4, C), chain(2, 1)))),
    (20, 0, of_integer(chain(A, 3 << 14 | 1, 2) + B)),
    (21, 0, chain(of_integer(6), 2, 2 << 8 | 4, C, B, 1, A)),
    (22, 0, of_integer(7)),
    (23, 0, of_bytes(struct.pack(">IH", 1, 2))),
    (24, 0, of_integer(7)),
    (25, 0, of_integer(1 << 32 | 2)),
    (130, NUMBERS, chain(0, 2 << 32 | 1, ONE, 0, 2)),
    (131, chain(0, 2 << 32, 4 << 32, 8 << 32) % 2**32, chain(0, ONE, A, 0)),
    (132, NUMBERS, chain(0, 1, ONE, 0, 0)),
    (132, NUMBERS, of_integer(0)),
    (133, chain(0, 132 << 32 | NUMBERS) % 2**32, chain(ONE, chain(0, 1, ONE, 0, of_integer(2)))),
]


class Format(unittest.TestCase):
    def test_every_kind_of_value(self):
        lines = (ROOT / "expected/golden.out").read_text().splitlines()
        pinned = [line.rsplit("|\\x", 1) for line in lines if "|\\x" in line]
        for (value, data), (kind, fingerprint, full_hash) in zip(pinned, VALUES, strict=True):
            sketch = Sketch(bytes.fromhex(data))
            found = sketch.kind, sketch.fingerprint, sketch.hashes
            self.assertEqual(found, (kind, fingerprint, [full_hash >> 16]), value)

    def test_every_encoding(self):
        encodings = set()
        for line in (ROOT / "test/golden/encodings.txt").read_text().splitlines():
            kind, hashing, size, count, data = line.split()
            sketch = Sketch(bytes.fromhex(data))
            self.assertEqual((sketch.type, sketch.size), (kind, int(size)))
            if hashing != "xxh3":
                continue
            encodings.add(sketch.encoding)
            hashes = sorted({of_integer(i + 1) >> 16 for i in range(int(count))})
            if sketch.encoding == 0:
                self.assertEqual(sketch.hashes, hashes)
            elif sketch.encoding == 1:
                self.assertEqual([*sketch.hashes, sketch.threshold], hashes[: sketch.size + 1])
            else:
                self.assertEqual(sketch.registers, registers_of(hashes, sketch.size))
        self.assertEqual(encodings, {0, 1, 2, 3})
