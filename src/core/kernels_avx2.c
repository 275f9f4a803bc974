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

AVX2 static inline __m256i load_twice(const void *at)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)at));
}

/* Where two consecutive gaps lie in 16 bytes loaded from the first one's. */
typedef struct GapPair {
    uint8_t shuffle[16];
    uint64_t shifts[2];
} GapPair;

/* Eight gaps fill whole bytes, so for each width four positions repeat through a block. */
static GapPair gap_pairs[KERNEL_MAX_GAP_WIDTH + 1][4];

/* For 8 flags, the shuffle that collects the bytes of those that are set. */
static uint8_t collecting[256][8];

static void fill_tables(void)
{
    for (unsigned width = 0; width <= KERNEL_MAX_GAP_WIDTH; width++) {
        for (unsigned gap = 0; gap < 8; gap++) {
            GapPair *pair = &gap_pairs[width][gap / 2];
            unsigned bit = (gap & ~1U) * width % 8 + gap % 2 * width;

            pair->shifts[gap % 2] = bit % 8;
            for (unsigned byte = 0; byte < 8; byte++)
                pair->shuffle[gap % 2 * 8 + byte] = (uint8_t)(bit / 8 + byte);
        }
    }
    for (unsigned flags = 0; flags < 256; flags++) {
        for (unsigned place = 0, found = 0; place < 8; place++)
            if (flags >> place & 1)
                collecting[flags][found++] = (uint8_t)place;
    }
}

/* Each half of a vector sums one half of the block, as moving data between halves is slow. */
AVX2 static void unpack_gaps(const uint8_t *bits, unsigned width, uint64_t previous, uint64_t *out)
{
    enum {
        STEPS = GAP_BLOCK / 4
    };
    __m256i mask = _mm256_set1_epi64x((int64_t)low_bits(width));
    __m256i base = _mm256_setr_epi64x((int64_t)previous, (int64_t)previous, 0, 0);
    __m128i later[STEPS];

#pragma GCC unroll 8
    for (size_t i = 0; i < STEPS; i++) {
        const GapPair *pair = &gap_pairs[width][i % 4];
        const uint8_t *at = bits + 2 * i * width / 8;
        __m256i sums = load_halves(at, at + GAP_BLOCK / 2 * width / 8);

        sums = _mm256_shuffle_epi8(sums, load_twice(pair->shuffle));
        sums = _mm256_and_si256(_mm256_srlv_epi64(sums, load_twice(pair->shifts)), mask);
        sums = _mm256_add_epi64(sums, _mm256_slli_si256(sums, 8));
        sums = _mm256_add_epi64(_mm256_add_epi64(sums, _mm256_setr_epi64x(1, 2, 1, 2)), base);
        base = _mm256_unpackhi_epi64(sums, sums);
        _mm_storeu_si128((__m128i *)out + i, _mm256_castsi256_si128(sums));
        later[i] = _mm256_extracti128_si256(sums, 1);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < STEPS; i++)
        _mm_storeu_si128((__m128i *)out + STEPS + i,
                         _mm_add_epi64(later[i], _mm256_castsi256_si128(base)));
}

/* For each byte that is all ones, how many such come before it in its half of the vector. */
AVX2 static inline __m256i count_before(__m256i flags)
{
    /* These fetch the count of the four, then the eight, before. An index of -1 gives zero. */
    static const int8_t four[16] = {-1, -1, -1, -1, 3, 3, 3, 3, -1, -1, -1, -1, 11, 11, 11, 11};
    static const int8_t eight[16] = {-1, -1, -1, -1, -1, -1, -1, -1, 7, 7, 7, 7, 7, 7, 7, 7};
    __m256i counts = _mm256_mullo_epi32(_mm256_abs_epi8(flags), _mm256_set1_epi8(1));

    counts = _mm256_add_epi8(counts, _mm256_shuffle_epi8(counts, load_twice(four)));
    counts = _mm256_add_epi8(counts, _mm256_shuffle_epi8(counts, load_twice(eight)));
    return _mm256_add_epi8(counts, flags);
}

/* Inlined for each width, which then is a constant. */
AVX2 static inline __attribute__((always_inline)) bool
expand_at_width(const Level *level, unsigned width, const uint8_t *escaped, uint8_t *out)
{
    unsigned escape = (1U << width) - 1;
    size_t step = 32 * width / 8;
    uint8_t source_bytes[32];
    uint8_t field_masks[32];
    uint8_t values[16] = {0};

#pragma GCC unroll 32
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
    const uint8_t *escaped_end = escaped + level->escapes;
    Level rest = *level;

    for (; rest.count >= 32; rest.count -= 32, rest.codes += step, out += 32) {
        __m256i codes = width == 4 ? load_twice(rest.codes)
                                   : _mm256_set1_epi64x((int64_t)load_le(rest.codes, step));
        __m256i fields = _mm256_and_si256(_mm256_shuffle_epi8(codes, spread), masks);
        __m256i is_escape = _mm256_cmpeq_epi8(fields, masks);
        uint32_t flags = (uint32_t)_mm256_movemask_epi8(is_escape);
        __m256i nibbles = _mm256_and_si256(_mm256_or_si256(fields, _mm256_srli_epi16(fields, 4)),
                                           _mm256_set1_epi8(15));
        __m256i next = load_halves(escaped, escaped + __builtin_popcount(flags & 0xffff));

        store(out,
              _mm256_blendv_epi8(_mm256_shuffle_epi8(table, nibbles),
                                 _mm256_shuffle_epi8(next, count_before(is_escape)), is_escape));
        escaped += __builtin_popcount(flags);
        if (escaped > escaped_end)
            return false;
    }

    Level tail = rest;

    tail.escapes = (size_t)(escaped_end - escaped);
    return portable_kernels.expand_level(&tail, escaped, out);
}

AVX2 static bool expand_level(const Level *level, const uint8_t *escaped, uint8_t *out)
{
    if (level->width == 4)
        return expand_at_width(level, 4, escaped, out);
    if (level->width == 2)
        return expand_at_width(level, 2, escaped, out);
    return expand_at_width(level, 1, escaped, out);
}

/* Packs 32 codes of a byte each, halving their room until it is `width` bits. */
AVX2 static inline void store_codes(uint8_t *out, __m256i codes, unsigned width)
{
    __m256i pairs = _mm256_maddubs_epi16(codes, _mm256_set1_epi16((int16_t)(1 | 256 << width)));
    __m128i packed =
        _mm_packus_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));

    for (unsigned bits = 2 * width; bits < 8; bits *= 2) {
        packed = _mm_maddubs_epi16(packed, _mm_set1_epi16((int16_t)(1 | 256 << bits)));
        packed = _mm_packus_epi16(packed, packed);
    }
    if (width == 4)
        _mm_storeu_si128((__m128i *)out, packed);
    else if (width == 2)
        _mm_storeu_si64(out, packed);
    else
        store_le(out, (uint64_t)_mm_cvtsi128_si32(packed), 4);
}

AVX2 static void pack_level(const Level *level, const uint8_t *values, uint8_t *codes,
                            uint8_t *escaped)
{
    unsigned width = level->width;
    unsigned escape = (1U << width) - 1;
    /* By the halves of a value: how far its code is below the escape. Few rows are in use. */
    uint8_t below_escape[16][16] = {{0}};
    unsigned rows = 0;
    Level rest = *level;

    for (unsigned code = escape; code-- > 0;) {
        below_escape[level->table[code] >> 4][level->table[code] & 15] = (uint8_t)(escape - code);
        rows |= 1U << (level->table[code] >> 4);
    }
    for (; rest.count >= 32; rest.count -= 32, values += 32, codes += 32 * width / 8) {
        __m256i bytes = load(values);
        __m256i below = _mm256_setzero_si256();
        __m128i eights[4];

        for (unsigned left = rows; left != 0; left &= left - 1) {
            int row = __builtin_ctz(left);
            /* A value of another row ends up with its top bit set, and so looks up zero. */
            __m256i column =
                _mm256_adds_epu8(_mm256_xor_si256(bytes, _mm256_set1_epi8((char)(row << 4))),
                                 _mm256_set1_epi8(0x70));

            below =
                _mm256_or_si256(below, _mm256_shuffle_epi8(load_twice(below_escape[row]), column));
        }

        uint32_t flags =
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(below, _mm256_setzero_si256()));

        store_codes(codes, _mm256_sub_epi8(_mm256_set1_epi8((char)escape), below), width);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            eights[i] = _mm_shuffle_epi8(_mm_loadu_si64(values + 8 * i),
                                         _mm_loadu_si64(collecting[(uint8_t)(flags >> 8 * i)]));
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            _mm_storeu_si64(escaped, eights[i]);
            escaped += __builtin_popcount((uint8_t)(flags >> 8 * i));
        }
    }
    portable_kernels.pack_level(&rest, values, codes, escaped);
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

    /* Merging twice does no harm, so the second vector overlaps the first to align the rest. */
    for (size_t step = 32 - (uintptr_t)into % 32; i + 32 <= count; i += step, step = 32) {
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

/*
 * Compares four of each set at a time, and moves on in whichever set ends lower. The matches are
 * noted first and copied afterwards, which keeps the copying out of the chain of comparisons.
 */
AVX2 static size_t filter_set(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count,
                              bool common, uint64_t *out)
{
    enum {
        STRETCH = 4096
    };
    uint8_t matches[STRETCH / 4];
    size_t i = 0;
    size_t j = 0;
    size_t kept = 0;

    while (i + 4 <= a_count && j + 4 <= b_count) {
        size_t start = i;
        size_t end = LESSER(a_count, start + STRETCH);
        unsigned found = 0;

        while (i + 4 <= end && j + 4 <= b_count) {
            __m256i four = load(a + i);
            __m256i equal = _mm256_setzero_si256();
            size_t a_done = a[i + 3] <= b[j + 3];
            size_t b_done = b[j + 3] <= a[i + 3];

#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                equal = _mm256_or_si256(
                    equal, _mm256_cmpeq_epi64(four, _mm256_set1_epi64x((int64_t)b[j + k])));
            found |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(equal));
            matches[(i - start) / 4] = (uint8_t)found;
            found &= (unsigned)a_done - 1;
            i += 4 * a_done;
            j += 4 * b_done;
        }
        for (size_t at = start; at < i; at += 4) {
            unsigned keep = matches[(at - start) / 4] ^ (common ? 0 : 15);

            store(out + kept,
                  _mm256_permutevar8x32_epi32(load(a + at), load(lanes_to_front[keep])));
            kept += (size_t)__builtin_popcount(keep);
        }
    }
    /* The last four of `a` may have matches that were found but not yet written. */
    while (i < a_count && j > 0 && b[j - 1] >= a[i])
        j--;
    return kept +
           portable_kernels.filter_set(a + i, a_count - i, b + j, b_count - j, common, out + kept);
}

const Kernels *avx2_kernels(void)
{
    static const Kernels avx2 = {unpack_gaps, expand_level, pack_level, merge_registers,
                                 filter_set};

    if (!__builtin_cpu_supports("avx2"))
        return NULL;
    fill_tables();
    return &avx2;
}

#else

const Kernels *avx2_kernels(void)
{
    return NULL;
}

#endif
