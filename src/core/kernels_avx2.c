/* The AVX2 kernels. Each leaves what does not fill a vector to its portable twin. */
#include "core/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

AVX2 static inline __m256i load(const void *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

AVX2 static inline void store(void *at, __m256i vector)
{
    _mm256_storeu_si256((__m256i *)at, vector);
}

AVX2 static inline __m256i load_halves(const uint8_t *low, const uint8_t *high)
{
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

AVX2 static inline __m256i load_twice(const uint8_t *at)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)at));
}

/* Where four consecutive gaps lie: each half of a vector is loaded with the bytes of two. */
typedef struct GapQuad {
    size_t low_offset;
    size_t high_offset;
    __m256i shuffle;
    __m256i shift;
} GapQuad;

AVX2 static inline GapQuad locate_gaps(unsigned first, unsigned width)
{
    unsigned low = first * width;
    unsigned high = low + 2 * width;
    __m256i bit = _mm256_setr_epi64x(low % 8, low % 8 + width, high % 8, high % 8 + width);
    __m256i first_bytes = _mm256_setr_epi64x(0, 0x0808080808080808, 0, 0x0808080808080808);
    __m256i byte = _mm256_shuffle_epi8(_mm256_srli_epi64(bit, 3), first_bytes);

    return (GapQuad){low / 8, high / 8,
                     _mm256_add_epi8(byte, _mm256_set1_epi64x(0x0706050403020100)),
                     _mm256_and_si256(bit, _mm256_set1_epi64x(7))};
}

AVX2 static void unpack_gaps(const uint8_t *bits, unsigned width, uint64_t previous, uint64_t *out)
{
    /* Eight gaps fill whole bytes, so two positions repeat through the block. */
    const GapQuad quads[2] = {locate_gaps(0, width), locate_gaps(4, width)};
    __m256i mask = _mm256_set1_epi64x((int64_t)low_bits(width));
    __m256i base = _mm256_set1_epi64x((int64_t)previous);

#pragma GCC unroll 8
    for (size_t i = 0; i < GAP_BLOCK / 4; i++) {
        const GapQuad *quad = &quads[i % 2];
        const uint8_t *at = bits + i / 2 * width;
        __m256i sums = load_halves(at + quad->low_offset, at + quad->high_offset);

        sums = _mm256_srlv_epi64(_mm256_shuffle_epi8(sums, quad->shuffle), quad->shift);
        sums = _mm256_add_epi64(_mm256_and_si256(sums, mask), _mm256_set1_epi64x(1));
        sums = _mm256_add_epi64(sums, _mm256_slli_si256(sums, 8));

        __m256i totals = _mm256_unpackhi_epi64(sums, sums);
        __m256i swapped = _mm256_permute2x128_si256(totals, totals, 1);

        sums = _mm256_add_epi64(sums, _mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xf0));
        store(out + 4 * i, _mm256_add_epi64(sums, base));
        base = _mm256_add_epi64(base, _mm256_add_epi64(totals, swapped));
    }
}

/* For each byte, how many of the bytes before it in its half are -1. */
AVX2 static inline __m256i count_flags_before(__m256i flags)
{
    __m256i sums = _mm256_slli_si256(_mm256_abs_epi8(flags), 1);

    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 1));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 2));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 4));
    return _mm256_add_epi8(sums, _mm256_slli_si256(sums, 8));
}

AVX2 static bool expand_level(const Level *level, const uint8_t *escaped, uint8_t *out)
{
    unsigned width = level->width;
    unsigned escape = (1U << width) - 1;
    uint8_t source_bytes[32];
    uint8_t field_masks[32];
    uint8_t values[16] = {0};

    for (unsigned i = 0; i < 32; i++) {
        source_bytes[i] = (uint8_t)(i * width / 8);
        field_masks[i] = (uint8_t)(escape << (i * width % 8));
    }
    /* A code is looked up where it lies in its nibble, which saves shifting it down. */
    for (unsigned shift = 0; shift < 4; shift += width)
        for (unsigned code = 0; code < escape; code++)
            values[code << shift] = level->table[code];

    __m256i spread = load(source_bytes);
    __m256i masks = load(field_masks);
    __m256i table = load_twice(values);
    const uint8_t *codes = level->codes;
    size_t left = level->count;
    size_t used = 0;

    for (size_t whole_load = 128 / width; left >= whole_load; left -= 32) {
        __m256i fields = _mm256_and_si256(_mm256_shuffle_epi8(load_twice(codes), spread), masks);
        __m256i is_escape = _mm256_cmpeq_epi8(fields, masks);
        __m256i nibbles = _mm256_and_si256(_mm256_or_si256(fields, _mm256_srli_epi16(fields, 4)),
                                           _mm256_set1_epi8(15));
        uint32_t flags = (uint32_t)_mm256_movemask_epi8(is_escape);
        const uint8_t *next = escaped + used;
        __m256i rare =
            _mm256_shuffle_epi8(load_halves(next, next + __builtin_popcount(flags & 0xffff)),
                                count_flags_before(is_escape));

        store(out, _mm256_or_si256(_mm256_shuffle_epi8(table, nibbles),
                                   _mm256_and_si256(rare, is_escape)));
        out += 32;
        codes += (size_t)4 * width;
        used += (size_t)__builtin_popcount(flags);
        if (used > level->escapes)
            return false;
    }

    Level rest = *level;

    rest.codes = codes;
    rest.count = left;
    rest.escapes -= used;
    return portable_kernels.expand_level(&rest, escaped + used, out);
}

AVX2 static inline __m256i register_unions(__m256i a, __m256i b)
{
    /* The history bits that the lower register gives, by distance in ranks and by its own bits. */
    static const uint8_t inherited[16] = {0, 1, 2, 3, 2, 2, 3, 3, 1, 1, 1, 1, 0, 0, 0, 0};
    __m256i history = _mm256_set1_epi8(3);
    __m256i high = _mm256_max_epu8(a, b);
    __m256i low = _mm256_min_epu8(a, b);
    __m256i distance =
        _mm256_sub_epi8(_mm256_or_si256(high, history), _mm256_or_si256(low, history));
    __m256i entry = _mm256_or_si256(_mm256_min_epu8(distance, _mm256_set1_epi8(12)),
                                    _mm256_and_si256(low, history));

    /* An empty register gives nothing: an index with its top bit set looks up zero. */
    entry = _mm256_or_si256(entry, _mm256_cmpeq_epi8(low, _mm256_setzero_si256()));
    return _mm256_or_si256(high, _mm256_shuffle_epi8(load_twice(inherited), entry));
}

AVX2 static void merge_registers(uint8_t *into, const uint8_t *other, size_t count, bool history)
{
    size_t i = 0;

    for (; i + 32 <= count; i += 32) {
        __m256i a = load(into + i);
        __m256i b = load(other + i);

        store(into + i, history ? register_unions(a, b) : _mm256_max_epu8(a, b));
    }
    portable_kernels.merge_registers(into + i, other + i, count - i, history);
}

/* For each set of four 64-bit lanes, the permutation that moves them to the front. */
static const uint32_t lanes_to_front[16][8] = {
    {0},
    {0, 1},
    {2, 3},
    {0, 1, 2, 3},
    {4, 5},
    {0, 1, 4, 5},
    {2, 3, 4, 5},
    {0, 1, 2, 3, 4, 5},
    {6, 7},
    {0, 1, 6, 7},
    {2, 3, 6, 7},
    {0, 1, 2, 3, 6, 7},
    {4, 5, 6, 7},
    {0, 1, 4, 5, 6, 7},
    {2, 3, 4, 5, 6, 7},
    {0, 1, 2, 3, 4, 5, 6, 7},
};

/* Compares four of each set at a time, and moves on in whichever set ends lower. */
AVX2 static size_t filter_set(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count,
                              bool common, uint64_t *out)
{
    unsigned invert = common ? 0 : 15;
    unsigned found = 0;
    size_t i = 0;
    size_t j = 0;
    size_t kept = 0;

    while (i + 4 <= a_count && j + 4 <= b_count) {
        __m256i four = load(a + i);
        __m256i equal = _mm256_setzero_si256();

#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            equal = _mm256_or_si256(
                equal, _mm256_cmpeq_epi64(four, _mm256_set1_epi64x((int64_t)b[j + k])));
        found |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(equal));

        size_t a_done = a[i + 3] <= b[j + 3];
        size_t b_done = b[j + 3] <= a[i + 3];
        unsigned keep = (found ^ invert) & -(unsigned)a_done;

        store(out + kept, _mm256_permutevar8x32_epi32(four, load(lanes_to_front[keep])));
        kept += (size_t)__builtin_popcount(keep);
        found &= (unsigned)a_done - 1;
        i += 4 * a_done;
        j += 4 * b_done;
    }
    /* The last four of `a` may have matches that were found but not yet written. */
    while (i < a_count && j > 0 && b[j - 1] >= a[i])
        j--;
    return kept +
           portable_kernels.filter_set(a + i, a_count - i, b + j, b_count - j, common, out + kept);
}

const Kernels *avx2_kernels(void)
{
    static const Kernels avx2 = {unpack_gaps, expand_level, merge_registers, filter_set};

    return __builtin_cpu_supports("avx2") ? &avx2 : NULL;
}

#else

const Kernels *avx2_kernels(void)
{
    return NULL;
}

#endif
