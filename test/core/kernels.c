/* The chosen kernels agree with the portable ones, bit for bit. */
#include "core/tests.h"

#include "core/kernels.h"

#define MOST 700

static void fill(Random *random, uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_next(random);
}

static void gap_kernels_agree(Random *random)
{
    uint8_t bits[GAP_BLOCK * 8 + KERNEL_SLACK];
    uint64_t previous = random_next(random);
    uint64_t results[2][GAP_BLOCK];

    fill(random, bits, sizeof bits);
    for (unsigned width = 0; width <= KERNEL_MAX_GAP_WIDTH; width++) {
        portable_kernels.unpack_gaps(bits, width, previous, results[0]);
        kernels->unpack_gaps(bits, width, previous, results[1]);
        CHECK(memcmp(results[0], results[1], sizeof results[0]) == 0);
        CHECK(results[0][0] == previous + load_field(bits, sizeof bits, 0, width) + 1);
    }
}

static void level_kernels_agree(Random *random)
{
    uint8_t codes[MOST];
    uint8_t escaped[MOST + KERNEL_SLACK];
    uint8_t results[2][MOST];
    Level level = {.codes = codes, .count = random_below(random, MOST)};

    level.width = 1U << random_below(random, 3);
    fill(random, codes, sizeof codes);
    fill(random, escaped, sizeof escaped);
    fill(random, level.table, sizeof level.table);
    for (size_t i = 0; i < level.count; i++)
        level.escapes +=
            load_field(codes, sizeof codes, i * level.width, level.width) == low_bits(level.width);
    CHECK(portable_kernels.expand_level(&level, escaped, results[0]));
    CHECK(kernels->expand_level(&level, escaped, results[1]));
    CHECK(memcmp(results[0], results[1], level.count) == 0);
    level.escapes = level.escapes > 0 ? random_below(random, level.escapes) : 1;
    CHECK(!kernels->expand_level(&level, escaped, results[1]));
}

static void packing_kernels_agree(Random *random)
{
    uint8_t values[MOST];
    uint8_t codes[2][MOST];
    uint8_t escaped[MOST + KERNEL_SLACK];
    uint8_t in_place[MOST];
    uint8_t expanded[MOST];
    Level level = {.codes = codes[1], .count = random_below(random, MOST)};

    level.width = 1U << random_below(random, 3);
    fill(random, level.table, sizeof level.table);
    fill(random, values, sizeof values);
    for (size_t i = 0; i < level.count; i++) {
        if (random_below(random, 4) > 0)
            values[i] = level.table[random_below(random, low_bits(level.width))];
        level.escapes += memchr(level.table, values[i], low_bits(level.width)) == NULL;
    }
    portable_kernels.pack_level(&level, values, codes[0], escaped);
    kernels->pack_level(&level, memcpy(in_place, values, sizeof values), codes[1], in_place);
    CHECK(memcmp(codes[0], codes[1], packed_size(level.count, level.width)) == 0);
    CHECK(memcmp(escaped, in_place, level.escapes) == 0);
    CHECK(kernels->expand_level(&level, escaped, expanded));
    CHECK(memcmp(expanded, values, level.count) == 0);
}

static void register_kernels_agree_on_every_pair(Random *random)
{
    for (unsigned pair = 0; pair < 2 * 256; pair++) {
        uint8_t results[2][259];
        uint8_t other[259];

        for (size_t i = 0; i < sizeof other; i++) {
            results[0][i] = results[1][i] = (uint8_t)i;
            other[i] = (uint8_t)pair;
        }
        portable_kernels.merge_registers(results[0], other, sizeof other, pair < 256);
        kernels->merge_registers(results[1], other, sizeof other, pair < 256);
        CHECK(memcmp(results[0], results[1], sizeof other) == 0);
    }
}

static size_t random_set(Random *random, uint64_t *set)
{
    size_t count = random_below(random, MOST);
    size_t spread = 1 + random_magnitude(random, 4);

    /* They cross 2^63, where a signed comparison would go wrong. */
    for (uint64_t i = 0, member = (UINT64_C(1) << 63) - MOST; i < count; i++)
        set[i] = member += 1 + random_below(random, spread);
    return count;
}

static void set_kernels_agree(Random *random)
{
    uint64_t a[MOST];
    uint64_t b[MOST];
    uint64_t results[MOST];
    size_t a_count = random_set(random, a);
    size_t b_count = random_set(random, b);
    bool common = random_below(random, 2);
    size_t kept = portable_kernels.filter_set(a, a_count, b, b_count, common, results);

    CHECK(kernels->filter_set(a, a_count, b, b_count, common, a) == kept);
    CHECK(memcmp(results, a, kept * sizeof *a) == 0);
}

const Test kernel_tests[] = {
    {"gap kernels agree", gap_kernels_agree, 200},
    {"level kernels agree", level_kernels_agree, 2000},
    {"packing kernels agree", packing_kernels_agree, 2000},
    {"register kernels agree on every pair", register_kernels_agree_on_every_pair, 1},
    {"set kernels agree", set_kernels_agree, 3000},
    {0},
};
