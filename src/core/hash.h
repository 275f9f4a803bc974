/*
 * The hash of our own sketches: XXH3, inlined so that it stays private to this library and folds
 * to a few instructions for fixed lengths. Stored sketches freeze everything in this file.
 */
#ifndef SKETCH_HASH_H
#define SKETCH_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/bytes.h"

#if XXH_VERSION_NUMBER < 800
#error "xxHash 0.8.0 or later is required: XXH3's output changed until then"
#endif

/* A sketch keeps this many of a hash's bits. Two of 10,000 values collide once in 5 million. */
#define NATIVE_HASH_BITS 48

static inline uint64_t hash_bytes64(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static inline uint64_t hash_integer(int64_t value)
{
    uint8_t bytes[8];

    store_le(bytes, (uint64_t)value, 8);
    return XXH3_64bits(bytes, sizeof bytes);
}

/* Extends the hash of a sequence by one word. */
static inline uint64_t hash_chain(uint64_t so_far, uint64_t next)
{
    uint8_t bytes[16];

    store_le(store_le(bytes, so_far, 8), next, 8);
    return XXH3_64bits(bytes, sizeof bytes);
}

/* The part of a value's 64-bit hash that goes into a sketch. */
static inline uint64_t native_hash(uint64_t hash)
{
    return hash >> (64 - NATIVE_HASH_BITS);
}

#endif
