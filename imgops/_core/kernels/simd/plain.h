/* Plain C for the primitives that only some instruction sets can do better. */
#pragma once

#ifndef __AVX512BW__
PRIMITIVE vec load_part(const void *from, size_t bytes) {
    vec v = {0};
    memcpy(&v, from, bytes);
    return v;
}

PRIMITIVE void store_part(void *to, vec v, size_t bytes) { memcpy(to, &v, bytes); }

PRIMITIVE vec count_below(vec counts, vec a, vec b, int size) {
    return subtract(counts, is_below(a, b, size), size);
}

PRIMITIVE vec add_bits(vec *digit, vec a, vec b, int invert_b) {
    vec differ = a ^ (invert_b ? ~b : b), before = *digit;
    *digit ^= differ;
    return a ^ (differ & (a ^ before));
}

#define maximum_given(a, b, least, size) maximum(a, b, size)
#endif

#ifndef __AVX2__
PRIMITIVE vec transpose_bytes(vec v) {
    vec_u8 b = (vec_u8)v;
    return (vec)(vec_u8){b[0], b[4], b[8],  b[12], b[1], b[5], b[9],  b[13],
                         b[2], b[6], b[10], b[14], b[3], b[7], b[11], b[15]};
}

/* Dividing by 255 is multiplying by 257 / 65536, which two shifts do. */
PRIMITIVE vec over_255(vec words) { return (vec)(((vec_u16)words + ((vec_u16)words >> 8)) >> 8); }

PRIMITIVE vec alpha_words(vec pixels) {
    vec_u32 alphas = (vec_u32)pixels >> 24;
    return (vec)(alphas | alphas << 16);
}

PRIMITIVE vec quads_of_triples(vec v) {
    vec_u8 b = (vec_u8)v;
    return (vec)(vec_u8){b[0], b[3], b[6], b[9], b[1], b[4], b[7], b[10], b[2], b[5], b[8], b[11]};
}

PRIMITIVE vec spread_lane(vec v, int lane) { return splat(((vec_u32)v)[lane], 4); }

PRIMITIVE vec gather_units(const uint8_t *from, const uint32_t *offsets, int step, int unit) {
    if (unit == 16) return load(from + offsets[0]);
    uint64_t units[4] = {0};
    for (int i = 0; i < 16 / unit; i++) memcpy(&units[i], from + offsets[i], unit);
    return unit == 8 ? (vec)(vec_u64){units[0], units[1]}
                     : (vec)(vec_u32){units[0], units[1], units[2], units[3]};
}

PRIMITIVE vec load_spread(const void *from, int size) {
    uint64_t bits = 0;
    memcpy(&bits, from, size);
    return splat(bits, size);
}

PRIMITIVE void scatter_blocks(uint8_t *to, ptrdiff_t step, vec v) { store(to, v); }

PRIMITIVE void unzip(vec *a, vec *b, int size) {
    vec_u32 p = (vec_u32)*a, q = (vec_u32)*b;
    *a = (vec)(size == 4 ? (vec_u32){p[0], p[2], q[0], q[2]} : (vec_u32){p[0], p[1], q[0], q[1]});
    *b = (vec)(size == 4 ? (vec_u32){p[1], p[3], q[1], q[3]} : (vec_u32){p[2], p[3], q[2], q[3]});
}

PRIMITIVE void prepare_table(uint8_t *table) {}

PRIMITIVE vec times_alpha(vec pixel) {
    float alpha = ((vec_f32)pixel)[3];
    vec_f32 weighted = (vec_f32)pixel * alpha;
    weighted[3] = alpha;
    return (vec)weighted;
}

PRIMITIVE int count_bits_of_512(const vec *bits) {
    int count = 0;
    for (int i = 0; i < 8; i++) count += count_bits(bits[i / 2][i % 2]);
    return count;
}

PRIMITIVE int word_of_nth_bit(const vec *bits, uint32_t *n) {
    uint64_t words[8];
    memcpy(words, bits, sizeof words);
    int word = 0;
    for (int half = 4; half; half /= 2) {
        int below = 0;
        for (int i = 0; i < half; i++) below += count_bits(words[word + i]);
        int skip = -(below <= (int)*n);
        word += half & skip;
        *n -= below & skip;
    }
    return word;
}

typedef struct {
    vec low, high;
} Bins16;

PRIMITIVE Bins16 add_bins(Bins16 a, Bins16 b) {
    return (Bins16){add(a.low, b.low, 2), add(a.high, b.high, 2)};
}

PRIMITIVE Bins16 subtract_bins(Bins16 a, Bins16 b) {
    return (Bins16){subtract(a.low, b.low, 2), subtract(a.high, b.high, 2)};
}

PRIMITIVE int bins_at_most(Bins16 bins, uint16_t limit) {
    vec limits = splat(limit, 2);
    vec_u64 above = (vec_u64)count_below(count_below((vec){0}, limits, bins.low, 2), limits, bins.high, 2);
    return 16 - ((above[0] + above[1]) * 0x0001000100010001u >> 48);
}

PRIMITIVE vec widen_bins(Bins16 bins, int part) {
    vec_i16 half = (vec_i16)(part < 2 ? bins.low : bins.high);
    int first = part % 2 * 4;
    return (vec)(vec_i32){half[first], half[first + 1], half[first + 2], half[first + 3]};
}

PRIMITIVE void store_streaming(void *to, vec v) { store(to, v); }

PRIMITIVE void streaming_fence(void) {}
#endif
