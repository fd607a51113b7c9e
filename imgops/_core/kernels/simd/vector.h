/* A vector as wide as the instruction set being compiled for, and the operations on it that
 * GCC and Clang can express for any CPU. The rest come from one of the three headers included
 * at the end, which define the same names. __init__.pxd says what each one does.
 *
 * `size` is the bytes in a lane. It is always a constant, so each switch folds away. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define PRIMITIVE static inline __attribute__((always_inline, unused))
#define VECTOR_OF(type, name) typedef type name __attribute__((vector_size(VECTOR_BYTES), may_alias))

VECTOR_OF(long long, vec);
VECTOR_OF(uint8_t, vec_u8);
VECTOR_OF(uint16_t, vec_u16);
VECTOR_OF(uint32_t, vec_u32);
VECTOR_OF(uint64_t, vec_u64);
VECTOR_OF(int8_t, vec_i8);
VECTOR_OF(int16_t, vec_i16);
VECTOR_OF(int32_t, vec_i32);
VECTOR_OF(int64_t, vec_i64);
VECTOR_OF(float, vec_f32);
VECTOR_OF(double, vec_f64);

#define BY_SIZE(size, RESULT)            \
    switch (size) {                      \
    case 1: return (vec)(RESULT(8));     \
    case 2: return (vec)(RESULT(16));    \
    case 4: return (vec)(RESULT(32));    \
    default: return (vec)(RESULT(64));   \
    }

/* Two 22-bit fixed-point weights, each split as high * 65536 + low. */
typedef struct {
    int16_t low[2], high[2];
} WeightPair;

#if defined(__AVX512VNNI__)
#define GROUP_TAPS 4
#define GROUP_VECTORS 1
/* Four such weights, each as three signed digits in base 256, the lowest first. */
typedef struct {
    int8_t digits[3][4];
} WeightGroup;
#elif defined(__AVX2__)
#define GROUP_TAPS 4
#define GROUP_VECTORS 3
/* Four such weights: the low halves of the even ones and of the odd ones, then the high halves. */
typedef struct {
    int16_t low[2][2];
    int8_t high[4];
} WeightGroup;
#else
#define GROUP_TAPS 2
#define GROUP_VECTORS 1
typedef WeightPair WeightGroup;
#endif

#define WEIGHT_BITS 22
#define WEIGHT_HALF (1 << (WEIGHT_BITS - 1))

PRIMITIVE vec load(const void *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

PRIMITIVE vec in_register(vec v) {
#ifdef __AVX2__
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* Or GCC repeats the load in each instruction that uses it. */
PRIMITIVE vec load_once(const void *from) { return in_register(load(from)); }

PRIMITIVE void store(void *to, vec v) { memcpy(to, &v, sizeof v); }

PRIMITIVE void prefetch(const void *address) { __builtin_prefetch(address); }

PRIMITIVE vec splat(uint64_t value, int size) {
#define SPLAT(bits) (vec_u##bits){0} + (uint##bits##_t)value
    BY_SIZE(size, SPLAT)
}

PRIMITIVE vec splat_four_bytes(const void *from) {
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return splat(bytes, 4);
}

PRIMITIVE vec add(vec a, vec b, int size) {
#define ADD(bits) (vec_u##bits)a + (vec_u##bits)b
    BY_SIZE(size, ADD)
}

PRIMITIVE vec subtract(vec a, vec b, int size) {
#define SUBTRACT(bits) (vec_u##bits)a - (vec_u##bits)b
    BY_SIZE(size, SUBTRACT)
}

PRIMITIVE vec multiply(vec a, vec b, int size) {
#define MULTIPLY(bits) (vec_u##bits)a * (vec_u##bits)b
    BY_SIZE(size, MULTIPLY)
}

PRIMITIVE vec shift_left(vec v, int count) { return (vec)((vec_u32)v << count); }
PRIMITIVE vec shift_right(vec v, int count) { return (vec)((vec_u32)v >> count); }
PRIMITIVE vec shift_signed(vec v, int count) { return (vec)((vec_i32)v >> count); }

PRIMITIVE vec bit_and(vec a, vec b) { return a & b; }
PRIMITIVE vec bit_or(vec a, vec b) { return a | b; }
PRIMITIVE vec bit_xor(vec a, vec b) { return a ^ b; }

PRIMITIVE vec fold_negatives(vec v, int size) {
#define FOLD(bits) (vec_u##bits)v ^ ((vec_u##bits)((vec_i##bits)v >> (bits - 1)) & INT##bits##_MAX)
    BY_SIZE(size, FOLD)
}

PRIMITIVE vec count_byte_bits(vec v) {
    vec_u64 pairs = (vec_u64)v - ((vec_u64)v >> 1 & 0x5555555555555555u);
    vec_u64 fours = (pairs & 0x3333333333333333u) + (pairs >> 2 & 0x3333333333333333u);
    return (vec)((fours + (fours >> 4)) & 0x0F0F0F0F0F0F0F0Fu);
}

PRIMITIVE int any_bit(vec v) {
    long long bits = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++) bits |= v[i];
    return bits != 0;
}

PRIMITIVE vec is_below(vec a, vec b, int size) {
#define IS_BELOW(bits) (vec_u##bits)a < (vec_u##bits)b
    BY_SIZE(size, IS_BELOW)
}

PRIMITIVE vec is_less(vec a, vec b, int size) {
#define IS_LESS(bits) (vec_i##bits)a < (vec_i##bits)b
    BY_SIZE(size, IS_LESS)
}

PRIMITIVE vec pick_below(vec a, vec b, vec if_below, vec otherwise, int size) {
    vec below = is_below(a, b, size);
    return (if_below & below) | (otherwise & ~below);
}

#define BY_REAL(size, a, operator, b) \
    return size == 4 ? (vec)((vec_f32)a operator (vec_f32)b) : (vec)((vec_f64)a operator (vec_f64)b);

PRIMITIVE vec add_reals(vec a, vec b, int size) {
    if (size == 2) return add(a, b, 2);
    BY_REAL(size, a, +, b)
}

PRIMITIVE vec subtract_reals(vec a, vec b, int size) { BY_REAL(size, a, -, b) }
PRIMITIVE vec divide_reals(vec a, vec b, int size) { BY_REAL(size, a, /, b) }
PRIMITIVE vec is_below_reals(vec a, vec b, int size) { BY_REAL(size, a, <, b) }
PRIMITIVE vec equal_reals(vec a, vec b, int size) { BY_REAL(size, a, ==, b) }

PRIMITIVE vec either_is_nan(vec a, vec b, int size) {
    return ~(equal_reals(a, a, size) & equal_reals(b, b, size));
}

PRIMITIVE vec floats_of_integers(vec v) { return (vec)__builtin_convertvector((vec_i32)v, vec_f32); }

PRIMITIVE vec integers_of_floats(vec v) { return (vec)__builtin_convertvector((vec_f32)v, vec_i32); }

PRIMITIVE vec splat_real(double value, int size) {
    return size == 4 ? (vec)((float)value - (vec_f32){0}) : (vec)(value - (vec_f64){0});
}

/* Only to imitate another library's compiler. It is one instruction where that would use it. */
PRIMITIVE vec add_fused_product(vec sum, vec samples, float weight) {
    vec_f32 sums = (vec_f32)sum;
    for (int i = 0; i < VECTOR_BYTES / 4; i++)
        sums[i] = __builtin_fmaf(((vec_f32)samples)[i], weight, sums[i]);
    return (vec)sums;
}

PRIMITIVE vec scaled_product(vec a, vec b, float scale) {
    vec product = (vec)((vec_f32)a * (vec_f32)b * scale);
    vec is_nan = (vec)((vec_f32)product != (vec_f32)product);
    return (product & ~is_nan) | (splat(0x7FC00000, 4) & is_nan);
}

PRIMITIVE vec with_byte(vec quads, int place, vec v, int byte) {
    vec_u32 moved = place > byte ? (vec_u32)v << 8 * (place - byte) : (vec_u32)v >> 8 * (byte - place);
    return quads | (vec)(moved & 0xFFu << 8 * place);
}

PRIMITIVE int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }

#if defined(__AVX2__)
#include "x86.h"
#elif defined(__aarch64__)
#include "neon.h"
#else
#include "portable.h"
#endif

PRIMITIVE vec multiply_reals(vec a, vec b, int size) {
    if (size == 2) return multiply_fixed(a, b);
    BY_REAL(size, a, *, b)
}

PRIMITIVE vec add_product(vec sum, vec samples, const void *weight, int size) {
    if (size == 2) return add(sum, multiply_fixed(samples, splat_four_bytes(weight)), 2);
    if (size == 4) return (vec)((vec_f32)sum + (vec_f32)samples * *(const float *)weight);
    return (vec)((vec_f64)sum + (vec_f64)samples * *(const double *)weight);
}

PRIMITIVE vec pack_bytes(const vec *totals) { return transpose_bytes(clamp_to_bytes(totals)); }

/* Of products that already hold their bias and 1, in the even bytes and in the odd. */
PRIMITIVE vec bytes_over_255(vec_u16 even, vec_u16 odd) {
    return over_255((vec)even) | (vec)((vec_u16)over_255((vec)odd) << 8);
}

PRIMITIVE vec byte_fractions(vec a, vec b, int bias) {
    vec_u16 x = (vec_u16)a, y = (vec_u16)b;
    uint16_t start = bias + 1;
    return bytes_over_255((x & 0xFF) * (y & 0xFF) + start, (x >> 8) * (y >> 8) + start);
}

PRIMITIVE vec mix_bytes(vec a, vec b, vec shares) {
    vec_u16 x = (vec_u16)a, y = (vec_u16)b, share = (vec_u16)shares, rest = ~share;
    return bytes_over_255((x & 0xFF) * (rest & 0xFF) + (y & 0xFF) * (share & 0xFF) + 128,
                          (x >> 8) * (rest >> 8) + (y >> 8) * (share >> 8) + 128);
}

PRIMITIVE vec premultiplied(vec pixels) {
    /* An alpha of 255, scaled by the alpha, is the alpha. */
    vec_u16 x = (vec_u16)(pixels | splat(0xFF000000, 4)), alphas = (vec_u16)alpha_words(pixels);
    return bytes_over_255((x & 0xFF) * alphas + 128, (x >> 8) * alphas + 128);
}
