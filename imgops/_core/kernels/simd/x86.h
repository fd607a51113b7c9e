/* The primitives for AVX2 and AVX-512. */
#pragma once

#include <immintrin.h>

#include "plain.h"

#ifdef __AVX512BW__

#define MM(name) _mm512_##name
#define EVERY_128(v) _mm512_broadcast_i32x4(v)

PRIMITIVE vec load_part(const void *from, size_t bytes) {
    return _mm512_maskz_loadu_epi8(_bzhi_u64(~0ull, bytes), from);
}

PRIMITIVE void store_part(void *to, vec v, size_t bytes) {
    _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ull, bytes), v);
}

PRIMITIVE vec minimum_64(vec a, vec b) { return _mm512_min_epu64(a, b); }
PRIMITIVE vec maximum_64(vec a, vec b) { return _mm512_max_epu64(a, b); }

/* Intel has one port for 512-bit min and max, and two for logic. */
#define maximum_given(a, b, least, size) _mm512_ternarylogic_epi32(a, b, least, 0x96)

PRIMITIVE vec count_below(vec counts, vec a, vec b, int size) {
#define COUNT_BELOW(bits) \
    _mm512_mask_add_epi##bits(counts, _mm512_cmpgt_epu##bits##_mask(b, a), counts, splat(1, size))
    BY_SIZE(size, COUNT_BELOW)
}

/* The carry comes from the new digit, so that neither instruction needs a copy of its target. */
PRIMITIVE vec add_bits(vec *digit, vec a, vec b, int invert_b) {
    *digit = invert_b ? _mm512_ternarylogic_epi64(*digit, a, b, 0x69)
                      : _mm512_ternarylogic_epi64(*digit, a, b, 0x96);
    return invert_b ? _mm512_ternarylogic_epi64(a, b, *digit, 0x71)
                    : _mm512_ternarylogic_epi64(a, b, *digit, 0xD4);
}

PRIMITIVE int lanes_at_most(vec a, vec limit, int size) {
    return count_bits(size == 2 ? _mm512_cmple_epu16_mask(a, limit)
                                : _mm512_cmple_epu32_mask(a, limit));
}

PRIMITIVE uint64_t bits_below(vec a, vec b) { return _mm512_cmplt_epi32_mask(a, b); }

/* Transposes the 128-bit blocks of v[0], v[step], ... */
PRIMITIVE void transpose_blocks(vec *v, int step) {
    vec a = _mm512_shuffle_i32x4(v[0], v[step], 0x44);
    vec b = _mm512_shuffle_i32x4(v[0], v[step], 0xEE);
    vec c = _mm512_shuffle_i32x4(v[2 * step], v[3 * step], 0x44);
    vec d = _mm512_shuffle_i32x4(v[2 * step], v[3 * step], 0xEE);
    v[0] = _mm512_shuffle_i32x4(a, c, 0x88);
    v[step] = _mm512_shuffle_i32x4(a, c, 0xDD);
    v[2 * step] = _mm512_shuffle_i32x4(b, d, 0x88);
    v[3 * step] = _mm512_shuffle_i32x4(b, d, 0xDD);
}

PRIMITIVE vec load_halves(const void *from) {
    return (vec)_mm512_cvtph_ps(_mm256_loadu_si256(from));
}

PRIMITIVE void store_halves(void *to, vec floats) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph((__m512)floats, _MM_FROUND_TO_NEAREST_INT));
}

PRIMITIVE void store_streaming(void *to, vec v) { _mm512_stream_si512(to, v); }

#else

#define MM(name) _mm256_##name
#define EVERY_128(v) _mm256_broadcastsi128_si256(v)

/* Only signed lanes compare. In a network, the compiler cancels each flip with the next. */
PRIMITIVE vec pick_64(vec a, vec b, int least) {
    a ^= INT64_MIN, b ^= INT64_MIN;
    __m256d first = (__m256d)(least ? a : b), second = (__m256d)(least ? b : a);
    return (vec)_mm256_blendv_pd(first, second, (__m256d)_mm256_cmpgt_epi64(a, b)) ^ INT64_MIN;
}

PRIMITIVE vec minimum_64(vec a, vec b) { return pick_64(a, b, 1); }
PRIMITIVE vec maximum_64(vec a, vec b) { return pick_64(a, b, 0); }

PRIMITIVE int lanes_at_most(vec a, vec limit, int size) {
    vec at_most = size == 2 ? _mm256_cmpeq_epi16(_mm256_min_epu16(a, limit), a)
                            : _mm256_cmpeq_epi32(_mm256_min_epu32(a, limit), a);
    return (unsigned)count_bits((uint32_t)_mm256_movemask_epi8(at_most)) / size;
}

PRIMITIVE uint64_t bits_below(vec a, vec b) {
    return _mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(b, a));
}

PRIMITIVE void transpose_blocks(vec *v, int step) {
    vec a = v[0], b = v[step];
    v[0] = _mm256_permute2x128_si256(a, b, 0x20);
    v[step] = _mm256_permute2x128_si256(a, b, 0x31);
}

PRIMITIVE vec load_halves(const void *from) {
    return (vec)_mm256_cvtph_ps(_mm_loadu_si128(from));
}

PRIMITIVE void store_halves(void *to, vec floats) {
    _mm_storeu_si128(to, _mm256_cvtps_ph((__m256)floats, _MM_FROUND_TO_NEAREST_INT));
}

PRIMITIVE void store_streaming(void *to, vec v) { _mm256_stream_si256(to, v); }

#endif

PRIMITIVE void streaming_fence(void) { _mm_sfence(); }

PRIMITIVE vec minimum(vec a, vec b, int size) {
    return size == 1 ? MM(min_epu8)(a, b)
         : size == 2 ? MM(min_epu16)(a, b)
         : size == 4 ? MM(min_epu32)(a, b) : minimum_64(a, b);
}

PRIMITIVE vec maximum(vec a, vec b, int size) {
    return size == 1 ? MM(max_epu8)(a, b)
         : size == 2 ? MM(max_epu16)(a, b)
         : size == 4 ? MM(max_epu32)(a, b) : maximum_64(a, b);
}

typedef struct {
    __m256i counts;
} Bins16;

PRIMITIVE Bins16 add_bins(Bins16 a, Bins16 b) {
    return (Bins16){_mm256_add_epi16(a.counts, b.counts)};
}

PRIMITIVE Bins16 subtract_bins(Bins16 a, Bins16 b) {
    return (Bins16){_mm256_sub_epi16(a.counts, b.counts)};
}

PRIMITIVE int bins_at_most(Bins16 bins, uint16_t limit) {
    __m256i capped = _mm256_min_epu16(bins.counts, _mm256_set1_epi16(limit));
    return count_bits((uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(capped, bins.counts))) >> 1;
}

PRIMITIVE vec widen_bins(Bins16 bins, int part) {
#ifdef __AVX512BW__
    return _mm512_cvtepi16_epi32(bins.counts);
#else
    return _mm256_cvtepi16_epi32(part ? _mm256_extracti128_si256(bins.counts, 1)
                                      : _mm256_castsi256_si128(bins.counts));
#endif
}

PRIMITIVE vec bits_in_words(vec v) {
    vec table = EVERY_128(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    vec low = MM(shuffle_epi8)(table, v & splat(15, 1));
    vec high = MM(shuffle_epi8)(table, MM(srli_epi16)(v, 4) & splat(15, 1));
    return MM(sad_epu8)(add(low, high, 1), splat(0, 1));
}

PRIMITIVE int count_bits_of_512(const vec *bits) {
#ifdef __AVX512BW__
    __m128i counts = _mm512_cvtepi64_epi8(bits_in_words(bits[0]));
    return _mm_cvtsi128_si32(_mm_sad_epu8(counts, _mm_setzero_si128()));
#else
    vec counts = bits_in_words(bits[0]) + bits_in_words(bits[1]);
    return counts[0] + counts[1] + counts[2] + counts[3];
#endif
}

PRIMITIVE int word_of_nth_bit(const vec *bits, uint32_t *n) {
#ifdef __AVX512BW__
    __m128i counts = _mm512_cvtepi64_epi16(bits_in_words(bits[0]));
#else
    vec mixed = _mm256_packus_epi32(bits_in_words(bits[0]), bits_in_words(bits[1]));
    mixed = _mm256_permute4x64_epi64(mixed, 0xD8);
    __m128i counts = _mm_packus_epi32(_mm256_castsi256_si128(mixed), _mm256_extracti128_si256(mixed, 1));
#endif
    __m128i through = _mm_add_epi16(counts, _mm_slli_si128(counts, 2));
    through = _mm_add_epi16(through, _mm_slli_si128(through, 4));
    through = _mm_add_epi16(through, _mm_slli_si128(through, 8));
    unsigned word = _tzcnt_u32(_mm_movemask_epi8(_mm_cmpgt_epi16(through, _mm_set1_epi16(*n)))) / 2;
    uint16_t before[8];
    _mm_storeu_si128((void *)before, _mm_sub_epi16(through, counts));
    *n -= before[word];
    return word;
}

PRIMITIVE uint64_t within_distance(vec points, vec centre, vec limit) {
    vec offsets = subtract(points, centre, 2);
    return bits_below(MM(madd_epi16)(offsets, offsets), limit);
}

PRIMITIVE vec times_alpha(vec pixels) {
    vec_f32 weighted = (vec_f32)pixels * (vec_f32)MM(shuffle_epi32)(pixels, 0xFF);
    vec is_alpha = EVERY_128(_mm_setr_epi32(0, 0, 0, -1));
    return (pixels & is_alpha) | ((vec)weighted & ~is_alpha);
}

PRIMITIVE vec load_bytes_as_floats(const void *from) {
#ifdef __AVX512BW__
    return (vec)_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from)));
#else
    return (vec)_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(from)));
#endif
}

#define HAS_SHUFFLES 1

PRIMITIVE void shuffle_16(void *to, const uint8_t *from, const int64_t *starts,
                          const uint8_t *orders, int terms) {
    __m128i bytes = {0};
    for (int i = 0; i < terms; i++) {
        __m128i order = _mm_loadu_si128((const void *)(orders + 16 * i));
        bytes |= _mm_shuffle_epi8(_mm_loadu_si128((const void *)(from + starts[i])), order);
    }
    _mm_storeu_si128(to, bytes);
}

PRIMITIVE vec splat_block(const void *from) { return EVERY_128(_mm_loadu_si128(from)); }

PRIMITIVE vec shuffle_blocks(vec v, vec order) { return MM(shuffle_epi8)(v, order); }

/* Dividing by 255 is multiplying by 257 / 65536. */
PRIMITIVE vec over_255(vec words) { return MM(mulhi_epu16)(words, splat(257, 2)); }

PRIMITIVE vec alpha_words(vec pixels) {
    __m128i order = _mm_setr_epi8(3, -1, 3, -1, 7, -1, 7, -1, 11, -1, 11, -1, 15, -1, 15, -1);
    return shuffle_blocks(pixels, EVERY_128(order));
}

PRIMITIVE vec quads_of_triples(vec v) {
#ifdef __AVX512BW__
    v = _mm512_permutexvar_epi32((vec)(vec_i32){0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11}, v);
#else
    v = _mm256_permutevar8x32_epi32(v, (vec)(vec_i32){0, 1, 2, 0, 3, 4, 5});
#endif
    __m128i order = _mm_setr_epi8(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, -1, -1, -1, -1);
    return shuffle_blocks(v, EVERY_128(order));
}

PRIMITIVE vec look_up_bytes(vec v, const uint8_t *table) {
    /* An index below 0 gives 0, so each row of 16 adds its difference from the row before. */
    vec low = {0}, high = {0}, index = v & splat(127, 1);
    for (int i = 0; i < 8; i++) {
        low ^= shuffle_blocks(splat_block(table + 16 * i), index);
        high ^= shuffle_blocks(splat_block(table + 128 + 16 * i), index);
        index = subtract(index, splat(16, 1), 1);
    }
    vec is_high = (vec)((vec_i8)v < 0);
    return (high & is_high) | (low & ~is_high);
}

PRIMITIVE void prepare_table(uint8_t *table) {
    for (int i = 255; i >= 0; i--) table[i] ^= i % 128 < 16 ? 0 : table[i - 16];
}

PRIMITIVE void transpose(vec *v, int size) {
    int per_block = 16 / size;
    for (vec *q = v; q < v + VECTOR_BYTES / size; q += per_block) {
        if (size == 4) {
            vec a = MM(unpacklo_epi32)(q[0], q[1]), b = MM(unpackhi_epi32)(q[0], q[1]);
            vec c = MM(unpacklo_epi32)(q[2], q[3]), d = MM(unpackhi_epi32)(q[2], q[3]);
            q[0] = MM(unpacklo_epi64)(a, c), q[1] = MM(unpackhi_epi64)(a, c);
            q[2] = MM(unpacklo_epi64)(b, d), q[3] = MM(unpackhi_epi64)(b, d);
        } else {
            vec a = q[0], b = q[1];
            q[0] = MM(unpacklo_epi64)(a, b), q[1] = MM(unpackhi_epi64)(a, b);
        }
    }
    for (int i = 0; i < per_block; i++) transpose_blocks(v + i, per_block);
}

PRIMITIVE vec bytes_of_words(const vec *words, int bits) {
    vec mixed = MM(packus_epi16)(MM(srai_epi16)(words[0], bits), MM(srai_epi16)(words[1], bits));
#ifdef __AVX512BW__
    return _mm512_permutexvar_epi64((vec){0, 2, 4, 6, 1, 3, 5, 7}, mixed);
#else
    return _mm256_permute4x64_epi64(mixed, 0xD8);
#endif
}

#ifdef __AVX512VNNI__

PRIMITIVE vec_i32 add_pair_products(vec_i32 sums, vec pairs, vec weights) {
    return (vec_i32)_mm512_dpwssd_epi32((vec)sums, pairs, weights);
}

PRIMITIVE void make_group(vec *group, vec quads, int part, int is_short) { group[0] = quads; }

typedef struct {
    vec_i32 digits[3];
} LaneSums;

PRIMITIVE LaneSums lane_sums(int is_short) {
    return (LaneSums){{(vec_i32)splat(is_short ? 0 : WEIGHT_HALF, 4)}};
}

PRIMITIVE void add_group(LaneSums *sums, const vec *group, const WeightGroup *weights, int is_short) {
    for (int i = 0; i < 3 - is_short; i++) {
        vec digits = splat_four_bytes(weights->digits[i]);
        sums->digits[i] = (vec_i32)_mm512_dpbusd_epi32((vec)sums->digits[i], group[0], digits);
    }
}

PRIMITIVE vec lane_totals(const LaneSums *sums, int is_short) {
    vec_u32 total = (vec_u32)sums->digits[0] + ((vec_u32)sums->digits[1] << 8)
                  + ((vec_u32)sums->digits[2] << 16);
    return (vec)((vec_i32)total >> (is_short ? 0 : WEIGHT_BITS));
}

#else

PRIMITIVE vec_i32 add_pair_products(vec_i32 sums, vec pairs, vec weights) {
    return (vec_i32)add((vec)sums, MM(madd_epi16)(pairs, weights), 4);
}

/* Three products for four taps: two of words for the low halves, and one of bytes for the high. */
PRIMITIVE void make_group(vec *group, vec quads, int part, int is_short) {
    group[0] = quads & splat(0xFF, 2), group[1] = MM(srli_epi16)(quads, 8);
    if (!is_short) group[2] = quads;
}

typedef struct {
    vec_i32 low;
    vec_u16 high;
} LaneSums;

PRIMITIVE LaneSums lane_sums(int is_short) {
    return (LaneSums){.low = (vec_i32)splat(is_short ? 0 : WEIGHT_HALF, 4)};
}

PRIMITIVE void add_group(LaneSums *sums, const vec *group, const WeightGroup *weights, int is_short) {
    for (int i = 0; i < 2; i++)
        sums->low = add_pair_products(sums->low, group[i], splat_four_bytes(weights->low[i]));
    if (!is_short) sums->high += (vec_u16)MM(maddubs_epi16)(group[2], splat_four_bytes(weights->high));
}

PRIMITIVE vec lane_totals(const LaneSums *sums, int is_short) {
    if (is_short) return (vec)sums->low;
    vec_u32 high = (vec_u32)MM(madd_epi16)((vec)sums->high, splat(1, 2));
    return (vec)((vec_i32)((vec_u32)sums->low + (high << 16)) >> WEIGHT_BITS);
}

#endif

PRIMITIVE vec transpose_bytes(vec v) {
    __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return MM(shuffle_epi8)(v, EVERY_128(order));
}

PRIMITIVE vec clamp_to_bytes(const vec *totals) {
    return MM(packus_epi16)(MM(packs_epi32)(totals[0], totals[1]),
                            MM(packs_epi32)(totals[2], totals[3]));
}

PRIMITIVE vec bytes_of_floats(const vec *floats, int truncates) {
    vec whole[4];
    for (int i = 0; i < 4; i++) {
        vec_f32 capped = MM(min_ps)((vec_f32)floats[i], (vec_f32)splat_real(255, 4));
        whole[i] = truncates ? MM(cvttps_epi32)(capped) : MM(cvtps_epi32)(capped);
    }
#ifdef __AVX512BW__
    vec_i32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return _mm512_permutexvar_epi32((vec)order, clamp_to_bytes(whole));
#else
    return _mm256_permutevar8x32_epi32(clamp_to_bytes(whole), (vec)(vec_i32){0, 4, 1, 5, 2, 6, 3, 7});
#endif
}

PRIMITIVE vec multiply_fixed(vec a, vec b) { return MM(mulhrs_epi16)(a, b); }

PRIMITIVE vec pair_products(vec a, vec b) { return MM(madd_epi16)(a, b); }

PRIMITIVE vec spread_lane(vec v, int lane) {
    return shuffle_blocks(v, splat(0x03020100 + 0x04040404 * lane, 4));
}

/* A broadcast from memory needs no shuffle, and more ports can blend than can insert. */
PRIMITIVE vec gather_units(const uint8_t *from, const uint32_t *offsets, int step, int unit) {
    vec v = {0};
#pragma GCC unroll 16
    for (int i = 0; i < VECTOR_BYTES / unit; i++) {
        const uint8_t *start = from + offsets[i * unit / 16 * step + i % (16 / unit)];
        uint64_t bits = 0;
        memcpy(&bits, start, unit == 4 ? 4 : 8);
        vec each = unit == 16 ? splat_block(start) : splat(bits, unit);
        int lanes = ((1 << unit / 4) - 1) << i * unit / 4;
#ifdef __AVX512BW__
        v = i ? _mm512_mask_mov_epi32(v, lanes, each) : each;
#else
#define BLEND(mask) case mask: v = _mm256_blend_epi32(v, each, mask); break;
        switch (i ? lanes : 0) {
            BLEND(2) BLEND(4) BLEND(8) BLEND(16) BLEND(32) BLEND(64) BLEND(128)
            BLEND(12) BLEND(48) BLEND(192) BLEND(240)
        default: v = each;
        }
#endif
    }
    return v;
}

PRIMITIVE vec load_spread(const void *from, int size) {
    vec v = {0};
#pragma GCC unroll 4
    for (int i = 0; i < VECTOR_BYTES / 16; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const uint8_t *)from + i * size, size);
#ifdef __AVX512BW__
        v = _mm512_mask_mov_epi32(v, 15 << 4 * i, splat(bits, size));
#else
        v = i ? _mm256_blend_epi32(v, splat(bits, size), 240) : splat(bits, size);
#endif
    }
    return v;
}

PRIMITIVE void scatter_blocks(uint8_t *to, ptrdiff_t step, vec v) {
#ifdef __AVX512BW__
    __m128i blocks[] = {_mm512_castsi512_si128(v), _mm512_extracti32x4_epi32(v, 1),
                        _mm512_extracti32x4_epi32(v, 2), _mm512_extracti32x4_epi32(v, 3)};
#else
    __m128i blocks[] = {_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1)};
#endif
    for (int i = 0; i < VECTOR_BYTES / 16; i++) _mm_storeu_si128((void *)(to + i * step), blocks[i]);
}

PRIMITIVE void unzip(vec *a, vec *b, int size) {
    vec_f32 first = (vec_f32)*a, second = (vec_f32)*b;
    *a = (vec)(size == 4 ? MM(shuffle_ps)(first, second, 0x88) : MM(shuffle_ps)(first, second, 0x44));
    *b = (vec)(size == 4 ? MM(shuffle_ps)(first, second, 0xDD) : MM(shuffle_ps)(first, second, 0xEE));
}

/* The high halves of the weights only reach the top 16 bits of a sum, so their products go in
 * 16-bit lanes, twice as many at a time. pmaddubsw cannot saturate while two neighbouring
 * weights add up to less than 2, and no filter's exceed 1.3. */
typedef struct {
    vec_i32 low[4];
    vec_u16 high[2];
} ByteSums;

PRIMITIVE ByteSums byte_sums(void) {
    vec_i32 half = (vec_i32)splat(WEIGHT_HALF, 4);
    return (ByteSums){.low = {half, half, half, half}};
}

PRIMITIVE void add_rows(ByteSums *sums, vec first, vec second, const WeightPair *weights) {
    vec low = splat_four_bytes(weights->low), high = splat_four_bytes(weights->high), zero = {0};
    vec high_bytes = MM(packs_epi16)(high, high);
    vec pairs[2] = {MM(unpacklo_epi8)(first, second), MM(unpackhi_epi8)(first, second)};
    for (int i = 0; i < 2; i++) {
        vec_i32 *lows = sums->low + 2 * i;
        sums->high[i] += (vec_u16)MM(maddubs_epi16)(pairs[i], high_bytes);
        lows[0] = add_pair_products(lows[0], MM(unpacklo_epi8)(pairs[i], zero), low);
        lows[1] = add_pair_products(lows[1], MM(unpackhi_epi8)(pairs[i], zero), low);
    }
}

PRIMITIVE vec byte_totals(const ByteSums *sums) {
    vec words[2];
    for (int i = 0; i < 2; i++) {
        const vec_i32 *lows = sums->low + 2 * i;
        vec carried = MM(packs_epi32)((vec)(lows[0] >> 16), (vec)(lows[1] >> 16));
        words[i] = MM(srai_epi16)(add((vec)sums->high[i], carried, 2), WEIGHT_BITS - 16);
    }
    return MM(packus_epi16)(words[0], words[1]);
}
