/* Austin Appleby's MurmurHash3_x64_128 and MurmurHash64A, reading words as little-endian. */
#ifndef SKETCH_MURMUR_H
#define SKETCH_MURMUR_H

#include "core/bytes.h"

typedef struct Murmur128 {
    uint64_t first;
    uint64_t second;
} Murmur128;

Murmur128 murmur3_128(const uint8_t *bytes, size_t size, uint64_t seed);
uint64_t murmur2_64a(const uint8_t *bytes, size_t size, uint64_t seed);

#endif
