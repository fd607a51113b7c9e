/* The primitives for any CPU: the baseline build, and the plainest statement of each. */
#pragma once

#include "plain.h"

/* Compilers do not find SSE2's min and max in pick_below. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

PRIMITIVE vec minimum(vec a, vec b, int size) {
#ifdef __SSE2__
    if (size <= 2) return size == 1 ? _mm_min_epu8(a, b) : subtract(a, _mm_subs_epu16(a, b), 2);
#endif
    return pick_below(a, b, a, b, size);
}

PRIMITIVE vec maximum(vec a, vec b, int size) {
#ifdef __SSE2__
    if (size <= 2) return size == 1 ? _mm_max_epu8(a, b) : add(b, _mm_subs_epu16(a, b), 2);
#endif
    return pick_below(a, b, b, a, size);
}

PRIMITIVE int lanes_at_most(vec a, vec limit, int size) {
    vec_u64 ones = (vec_u64)add(is_below(limit, a, size), splat(1, size), size);
    return ((ones[0] + ones[1]) * 0x0101010101010101u) >> 56;
}

PRIMITIVE uint64_t within_distance(vec points, vec centre, vec limit) {
    vec_u32 offsets = (vec_u32)subtract(points, centre, 2);
    /* Floats are exact near any limit, and SSE2 cannot multiply 32-bit integers. */
    vec_f32 dx = __builtin_convertvector((vec_i32)(offsets << 16) >> 16, vec_f32);
    vec_f32 dy = __builtin_convertvector((vec_i32)offsets >> 16, vec_f32);
    vec_i32 inside = dx * dx + dy * dy < __builtin_convertvector((vec_i32)limit, vec_f32);
    vec_u64 bits = (vec_u64)(inside & (vec_i32){1, 2, 4, 8});
    return ((bits[0] | bits[1]) * 0x100000001u) >> 32;
}

PRIMITIVE vec load_bytes_as_floats(const void *from) {
    const uint8_t *bytes = from;
    return (vec)__builtin_convertvector((vec_i32){bytes[0], bytes[1], bytes[2], bytes[3]}, vec_f32);
}

#define HAS_SHUFFLES 0

PRIMITIVE void shuffle_16(void *to, const uint8_t *from, const int64_t *starts,
                          const uint8_t *orders, int terms) {
    for (int i = 0; i < 16 * terms; i++)
        if (orders[i] < 16) ((uint8_t *)to)[i % 16] = from[starts[i / 16] + orders[i]];
}

PRIMITIVE vec shuffle_blocks(vec v, vec order) {
    uint8_t bytes[256];
    vec_u8 shuffled;
    store(bytes, v), bytes[128] = 0;
    for (int i = 0; i < 16; i++) shuffled[i] = bytes[((vec_u8)order)[i]];
    return (vec)shuffled;
}

PRIMITIVE vec look_up_bytes(vec v, const uint8_t *table) {
    uint8_t bytes[16];
    store(bytes, v);
    for (int i = 0; i < 16; i++) bytes[i] = table[bytes[i]];
    return load(bytes);
}

PRIMITIVE void transpose(vec *v, int size) {
    if (size == 8) {
        vec a = v[0], b = v[1];
        v[0] = (vec){a[0], b[0]}, v[1] = (vec){a[1], b[1]};
        return;
    }
    vec_u32 a = (vec_u32)v[0], b = (vec_u32)v[1], c = (vec_u32)v[2], d = (vec_u32)v[3];
    for (int i = 0; i < 4; i++) v[i] = (vec)(vec_u32){a[i], b[i], c[i], d[i]};
}

PRIMITIVE vec load_halves(const void *from) {
    const uint16_t *halves = from;
    vec_u32 half = {halves[0], halves[1], halves[2], halves[3]};
    vec_u32 magnitude = (half & 0x7FFF) << 13;
    vec_u32 normal = magnitude + ((127 - 15) << 23);
    /* A subnormal is its mantissa times 2^-24. */
    vec_f32 subnormal = __builtin_convertvector((vec_i32)(half & 0x3FF), vec_f32) * 0x1p-24f;
    vec finite = pick_below((vec)magnitude, splat(1 << 23, 4), (vec)subnormal, (vec)normal, 4);
    vec quiet = is_below(splat(31 << 23, 4), (vec)magnitude, 4) & splat(1 << 22, 4);
    vec special = (vec)(magnitude | 0xFFu << 23) | quiet;
    return pick_below((vec)magnitude, splat(31 << 23, 4), finite, special, 4)
         | (vec)((half & 0x8000) << 16);
}

PRIMITIVE void store_halves(void *to, vec floats) {
    vec_u32 magnitude = (vec_u32)floats & 0x7FFFFFFF;
    /* Just under half a step, plus the last kept bit, carries on the right side of a tie. */
    vec_u32 normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    /* Floats near 0.5 are 2^-24 apart, as subnormal halves are, so this addition rounds. */
    vec_u32 subnormal = (vec_u32)((vec_f32)magnitude + 0.5f) - (126 << 23);
    vec_u32 nan = 0x7E00 | (magnitude >> 13 & 0x3FF);
    vec half = pick_below((vec)magnitude, splat(113 << 23, 4), (vec)subnormal, (vec)normal, 4);
    half = pick_below((vec)magnitude, splat(143 << 23, 4), half, splat(0x7C00, 4), 4);
    half = pick_below(splat(255 << 23, 4), (vec)magnitude, (vec)nan, half, 4);
    vec_u32 signed_half = (vec_u32)half | ((vec_u32)floats >> 16 & 0x8000);
    for (int i = 0; i < 4; i++) ((uint16_t *)to)[i] = signed_half[i];
}

PRIMITIVE vec pair_products(vec a, vec b) {
#ifdef __SSE2__
    return _mm_madd_epi16(a, b);
#else
    vec_i32 lows = ((vec_i32)shift_left(a, 16) >> 16) * ((vec_i32)shift_left(b, 16) >> 16);
    return add((vec)lows, (vec)(((vec_i32)a >> 16) * ((vec_i32)b >> 16)), 4);
#endif
}

PRIMITIVE int32_t whole_weight(const WeightPair *weights, int tap) {
    return weights->high[tap] * 65536 + weights->low[tap];
}

PRIMITIVE void make_group(vec *group, vec quads, int part, int is_short) {
    group[0] = with_byte(with_byte((vec){0}, 0, quads, 2 * part), 2, quads, 2 * part + 1);
}

typedef struct {
    vec_i32 lanes;
} LaneSums;

PRIMITIVE LaneSums lane_sums(int is_short) {
    return (LaneSums){(vec_i32)splat(is_short ? 0 : WEIGHT_HALF, 4)};
}

PRIMITIVE void add_group(LaneSums *sums, const vec *group, const WeightPair *weights, int is_short) {
    vec_i32 products = ((vec_i32)*group & 0xFF) * whole_weight(weights, 0)
                     + ((vec_i32)*group >> 16) * whole_weight(weights, 1);
    if (is_short) products = (vec_i32)pair_products(*group, splat_four_bytes(weights->low));
    sums->lanes = (vec_i32)add((vec)sums->lanes, (vec)products, 4);
}

PRIMITIVE vec lane_totals(const LaneSums *sums, int is_short) {
    return (vec)(sums->lanes >> (is_short ? 0 : WEIGHT_BITS));
}

PRIMITIVE vec clamp_to_bytes(const vec *totals) {
#ifdef __SSE2__
    return _mm_packus_epi16(_mm_packs_epi32(totals[0], totals[1]), _mm_packs_epi32(totals[2], totals[3]));
#else
    vec_u8 bytes;
    for (int i = 0; i < 16; i++) {
        int32_t total = ((vec_i32)totals[i / 4])[i % 4];
        bytes[i] = total < 0 ? 0 : total > 255 ? 255 : total;
    }
    return (vec)bytes;
#endif
}

PRIMITIVE vec bytes_of_floats(const vec *floats, int truncates) {
    vec whole[4];
    for (int i = 0; i < 4; i++) {
        vec_f32 v = (vec_f32)floats[i];
        vec is_high = (vec)(v > 255);
        v = (vec_f32)(((vec)v & (vec)(v > 0) & ~is_high) | (splat_real(255, 4) & is_high));
        if (!truncates) v = v + 0x1p23f - 0x1p23f;
        whole[i] = (vec)__builtin_convertvector(v, vec_i32);
    }
    return clamp_to_bytes(whole);
}

PRIMITIVE vec bytes_of_words(const vec *words, int bits) {
    vec_i16 whole[2] = {(vec_i16)words[0] >> bits, (vec_i16)words[1] >> bits};
#ifdef __SSE2__
    return _mm_packus_epi16((vec)whole[0], (vec)whole[1]);
#else
    vec_u8 bytes;
    for (int i = 0; i < 16; i++) {
        int16_t word = whole[i / 8][i % 8];
        bytes[i] = word < 0 ? 0 : word > 255 ? 255 : word;
    }
    return (vec)bytes;
#endif
}

PRIMITIVE vec multiply_fixed(vec a, vec b) {
#ifdef __SSE2__
    vec_u16 low = (vec_u16)multiply(a, b, 2), high = (vec_u16)_mm_mulhi_epi16(a, b);
    return (vec)((high << 1) + (((low >> 14) + 1) >> 1));
#else
    vec_i16 products;
    for (int i = 0; i < 8; i++) products[i] = (((vec_i16)a)[i] * ((vec_i16)b)[i] + 0x4000) >> 15;
    return (vec)products;
#endif
}

typedef struct {
    LaneSums bytes[4];
} ByteSums;

PRIMITIVE ByteSums byte_sums(void) {
    return (ByteSums){{lane_sums(0), lane_sums(0), lane_sums(0), lane_sums(0)}};
}

PRIMITIVE void add_rows(ByteSums *sums, vec first, vec second, const WeightPair *weights) {
    for (int i = 0; i < 4; i++) {
        vec pair = with_byte(with_byte((vec){0}, 0, first, i), 2, second, i);
        add_group(&sums->bytes[i], &pair, weights, 0);
    }
}

PRIMITIVE vec byte_totals(const ByteSums *sums) {
    vec totals[4];
    for (int i = 0; i < 4; i++) totals[i] = lane_totals(&sums->bytes[i], 0);
    return transpose_bytes(clamp_to_bytes(totals));
}
