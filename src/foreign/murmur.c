/* The Murmur hashes that other systems' sketches are built on. */
#include "foreign/murmur.h"

#define MURMUR3_C1 UINT64_C(0x87c37b91114253d5)
#define MURMUR3_C2 UINT64_C(0x4cf5ad432745937f)
#define MURMUR2_M  UINT64_C(0xc6a4a7935bd1e995)

static uint64_t rotate_left(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static uint64_t shift_xor(uint64_t word, unsigned bits)
{
    return word ^ word >> bits;
}

static uint64_t scramble_first(uint64_t word)
{
    return rotate_left(word * MURMUR3_C1, 31) * MURMUR3_C2;
}

static uint64_t scramble_second(uint64_t word)
{
    return rotate_left(word * MURMUR3_C2, 33) * MURMUR3_C1;
}

static uint64_t avalanche(uint64_t word)
{
    word = shift_xor(word, 33) * UINT64_C(0xff51afd7ed558ccd);
    word = shift_xor(word, 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return shift_xor(word, 33);
}

Murmur128 murmur3_128(const uint8_t *bytes, size_t size, uint64_t seed)
{
    uint64_t a = seed;
    uint64_t b = seed;
    size_t left = size;

    for (; left >= 16; left -= 16, bytes += 16) {
        a = (rotate_left(a ^ scramble_first(load_le(bytes, 8)), 27) + b) * 5 + 0x52dce729;
        b = (rotate_left(b ^ scramble_second(load_le(bytes + 8, 8)), 31) + a) * 5 + 0x38495ab5;
    }
    /* A word of zeros scrambles to zero, so a missing tail needs no case of its own. */
    a ^= scramble_first(load_field(bytes, left, 0, 64)) ^ size;
    b ^= scramble_second(left > 8 ? load_le(bytes + 8, left - 8) : 0) ^ size;
    a += b;
    b = avalanche(b + a);
    a = avalanche(a) + b;
    return (Murmur128){a, b + a};
}

uint64_t murmur2_64a(const uint8_t *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = seed ^ size * MURMUR2_M;

    for (; size >= 8; size -= 8, bytes += 8)
        hash = (hash ^ shift_xor(load_le(bytes, 8) * MURMUR2_M, 47) * MURMUR2_M) * MURMUR2_M;
    if (size > 0)
        hash = (hash ^ load_le(bytes, size)) * MURMUR2_M;
    return shift_xor(shift_xor(hash, 47) * MURMUR2_M, 47);
}
