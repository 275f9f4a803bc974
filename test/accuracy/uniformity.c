/* Chi-square tests of the hashes of values that look alike. */
#include "accuracy/accuracy.h"

#define BUCKET_BITS 12

/* The statistic, as a standard normal deviate, must be within this of its mean. */
#define MOST_DEVIATION 4

static uint64_t sequential_integer(size_t i)
{
    return hash_integer((int64_t)i);
}

static uint64_t spaced_integer(size_t i)
{
    return hash_integer((int64_t)i << 22);
}

static uint64_t sequential_uuid(size_t i)
{
    uint8_t uuid[16] = {0x01, 0x90, 0x5c, 0x7a, 0x3e, 0x10, 0x70, 0x00};

    store_le(uuid + 8, __builtin_bswap64(UINT64_C(1) << 63 | i), 8);
    return hash_bytes64(uuid, sizeof uuid);
}

static uint64_t decimal_string(size_t i)
{
    char text[32];

    return hash_bytes64(text, (size_t)snprintf(text, sizeof text, "%zu", i));
}

static uint64_t email_address(size_t i)
{
    char text[64];

    return hash_bytes64(text, (size_t)snprintf(text, sizeof text, "user%zu@example.com", i));
}

static const struct {
    const char *name;
    uint64_t (*hash)(size_t i);
} families[] = {
    {"sequential integers", sequential_integer}, {"integers 2^22 apart", spaced_integer},
    {"sequential uuids", sequential_uuid},       {"decimal strings", decimal_string},
    {"email addresses", email_address},
};

bool hashes_are_uniform(size_t count)
{
    enum {
        BUCKETS = 1 << BUCKET_BITS,
        SLICES = NATIVE_HASH_BITS / BUCKET_BITS
    };
    static uint32_t counts[SLICES][BUCKETS];
    double expected = (double)count / BUCKETS;
    bool ok = true;

    for (size_t family = 0; family < LENGTH(families); family++) {
        double worst = 0;

        memset(counts, 0, sizeof counts);
        for (size_t i = 0; i < count; i++) {
            uint64_t hash = native_hash(families[family].hash(i));

            for (int slice = 0; slice < SLICES; slice++)
                counts[slice][hash >> slice * BUCKET_BITS & (BUCKETS - 1)]++;
        }
        for (int slice = 0; slice < SLICES; slice++) {
            double statistic = 0;

            for (int bucket = 0; bucket < BUCKETS; bucket++)
                statistic += pow(counts[slice][bucket] - expected, 2) / expected;
            worst = fmax(worst, fabs(statistic - (BUCKETS - 1)) / sqrt(2 * (BUCKETS - 1)));
        }
        ok &= worst <= MOST_DEVIATION;
        fprintf(stderr, "%s - hashes of %s are uniform: chi-square within %.1f deviations\n",
                worst <= MOST_DEVIATION ? "ok" : "not ok", families[family].name, worst);
    }
    return ok;
}
