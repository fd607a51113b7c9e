/* The primitives for NEON on aarch64. */
#pragma once

#include <arm_neon.h>

#include "plain.h"

PRIMITIVE vec minimum(vec a, vec b, int size) {
    return size == 1 ? (vec)vminq_u8((uint8x16_t)a, (uint8x16_t)b)
         : size == 2 ? (vec)vminq_u16((uint16x8_t)a, (uint16x8_t)b)
         : size == 4 ? (vec)vminq_u32((uint32x4_t)a, (uint32x4_t)b) : pick_below(a, b, a, b, 8);
}

PRIMITIVE vec maximum(vec a, vec b, int size) {
    return size == 1 ? (vec)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b)
         : size == 2 ? (vec)vmaxq_u16((uint16x8_t)a, (uint16x8_t)b)
         : size == 4 ? (vec)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b) : pick_below(a, b, b, a, 8);
}

PRIMITIVE int lanes_at_most(vec a, vec limit, int size) {
    vec above = is_below(limit, a, size);
    return size == 2 ? 8 + vaddvq_s16((int16x8_t)above) : 4 + vaddvq_s32((int32x4_t)above);
}

PRIMITIVE uint64_t within_distance(vec points, vec centre, vec limit) {
    int16x8_t d = (int16x8_t)subtract(points, centre, 2);
    int32x4_t squares = vpaddq_s32(vmull_s16(vget_low_s16(d), vget_low_s16(d)), vmull_high_s16(d, d));
    return vaddvq_u32(vcltq_s32(squares, (int32x4_t)limit) & (uint32x4_t){1, 2, 4, 8});
}

PRIMITIVE vec load_bytes_as_floats(const void *from) {
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (vec)vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four)))));
}

#define HAS_SHUFFLES 1

PRIMITIVE void shuffle_16(void *to, const uint8_t *from, const int64_t *starts,
                          const uint8_t *orders, int terms) {
    uint8x16_t bytes = {0};
    for (int i = 0; i < terms; i++)
        bytes |= vqtbl1q_u8(vld1q_u8(from + starts[i]), vld1q_u8(orders + 16 * i));
    vst1q_u8(to, bytes);
}

PRIMITIVE vec shuffle_blocks(vec v, vec order) { return (vec)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)order); }

PRIMITIVE vec look_up_bytes(vec v, const uint8_t *table) {
    uint8x16_t found = {0};
    for (int i = 0; i < 4; i++)
        found |= vqtbl4q_u8(vld1q_u8_x4(table + 64 * i), (uint8x16_t)v ^ (uint8_t)(64 * i));
    return (vec)found;
}

PRIMITIVE void transpose(vec *v, int size) {
    int step = size == 4 ? 2 : 1;
    for (int i = 0; size == 4 && i < 4; i += 2) {
        uint32x4x2_t mixed = vtrnq_u32((uint32x4_t)v[i], (uint32x4_t)v[i + 1]);
        v[i] = (vec)mixed.val[0], v[i + 1] = (vec)mixed.val[1];
    }
    for (int i = 0; i < step; i++) {
        uint64x2_t a = (uint64x2_t)v[i], b = (uint64x2_t)v[i + step];
        v[i] = (vec)vtrn1q_u64(a, b), v[i + step] = (vec)vtrn2q_u64(a, b);
    }
}

PRIMITIVE vec load_halves(const void *from) {
    return (vec)vcvt_f32_f16((float16x4_t)vld1_u16(from));
}

PRIMITIVE void store_halves(void *to, vec floats) {
    vst1_u16(to, (uint16x4_t)vcvt_f16_f32((float32x4_t)floats));
}

/* Four 16-bit samples of the first tap, then four of the second. */
PRIMITIVE void make_group(vec *group, vec quads, int part, int is_short) {
    uint16x8_t order = {0xFF00, 0xFF04, 0xFF08, 0xFF0C, 0xFF01, 0xFF05, 0xFF09, 0xFF0D};
    group[0] = (vec)vqtbl1q_u8((uint8x16_t)quads, (uint8x16_t)(order + (uint16_t)(2 * part)));
}

typedef struct {
    int32x4_t low, high;
} LaneSums;

PRIMITIVE LaneSums lane_sums(int is_short) {
    return (LaneSums){vdupq_n_s32(is_short ? 0 : WEIGHT_HALF), vdupq_n_s32(0)};
}

PRIMITIVE void add_taps(LaneSums *sums, int16x4_t first, int16x4_t second, const WeightPair *weights) {
    int16x4_t w = vld1_s16((const int16_t *)weights);
    sums->low = vmlal_lane_s16(vmlal_lane_s16(sums->low, first, w, 0), second, w, 1);
    sums->high = vmlal_lane_s16(vmlal_lane_s16(sums->high, first, w, 2), second, w, 3);
}

PRIMITIVE void add_group(LaneSums *sums, const vec *group, const WeightPair *weights, int is_short) {
    add_taps(sums, vget_low_s16((int16x8_t)*group), vget_high_s16((int16x8_t)*group), weights);
}

/* Where the high sums go unread, the compiler drops them. */
PRIMITIVE vec lane_totals(const LaneSums *sums, int is_short) {
    if (is_short) return (vec)sums->low;
    return (vec)vshrq_n_s32(vaddq_s32(sums->low, vshlq_n_s32(sums->high, 16)), WEIGHT_BITS);
}

PRIMITIVE vec clamp_to_bytes(const vec *totals) {
    uint16x8_t first = vqmovun_high_s32(vqmovun_s32((int32x4_t)totals[0]), (int32x4_t)totals[1]);
    uint16x8_t second = vqmovun_high_s32(vqmovun_s32((int32x4_t)totals[2]), (int32x4_t)totals[3]);
    return (vec)vqmovn_high_u16(vqmovn_u16(first), second);
}

PRIMITIVE vec bytes_of_floats(const vec *floats, int truncates) {
    vec whole[4];
    for (int i = 0; i < 4; i++) {
        float32x4_t v = (float32x4_t)floats[i];
        whole[i] = (vec)(truncates ? vcvtq_s32_f32(v) : vcvtnq_s32_f32(v));
    }
    return clamp_to_bytes(whole);
}

PRIMITIVE vec bytes_of_words(const vec *words, int bits) {
    uint8x8_t first = vqmovun_s16((int16x8_t)((vec_i16)words[0] >> bits));
    return (vec)vqmovun_high_s16(first, (int16x8_t)((vec_i16)words[1] >> bits));
}

PRIMITIVE vec multiply_fixed(vec a, vec b) { return (vec)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b); }

PRIMITIVE vec pair_products(vec a, vec b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vec)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

typedef struct {
    LaneSums quarters[4];
} ByteSums;

PRIMITIVE ByteSums byte_sums(void) {
    return (ByteSums){{lane_sums(0), lane_sums(0), lane_sums(0), lane_sums(0)}};
}

PRIMITIVE void add_rows(ByteSums *sums, vec first, vec second, const WeightPair *weights) {
    uint8x16_t a = (uint8x16_t)first, b = (uint8x16_t)second;
    for (int i = 0; i < 2; i++) {
        int16x8_t x = (int16x8_t)(i ? vmovl_high_u8(a) : vmovl_u8(vget_low_u8(a)));
        int16x8_t y = (int16x8_t)(i ? vmovl_high_u8(b) : vmovl_u8(vget_low_u8(b)));
        add_taps(&sums->quarters[2 * i], vget_low_s16(x), vget_low_s16(y), weights);
        add_taps(&sums->quarters[2 * i + 1], vget_high_s16(x), vget_high_s16(y), weights);
    }
}

PRIMITIVE vec byte_totals(const ByteSums *sums) {
    vec totals[4];
    for (int i = 0; i < 4; i++) totals[i] = lane_totals(&sums->quarters[i], 0);
    return clamp_to_bytes(totals);
}
