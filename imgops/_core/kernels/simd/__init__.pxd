# Operations on vectors; memory.pxd loads and stores them. The two are the only door to intrinsics.
# `size` is the bytes in a lane, and integer lanes are unsigned.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "simd/vector.h" nogil:
    enum: VECTOR_BYTES
    enum: HAS_SHUFFLES  # or they are imitated, slowly

    ctypedef struct vec:
        pass

    vec in_register(vec v)  # or GCC may carry a sum round a loop twice, as integers and as floats

    # Lane by lane.
    vec splat(uint64_t value, int size)
    vec add(vec a, vec b, int size)
    vec subtract(vec a, vec b, int size)
    vec multiply(vec a, vec b, int size)
    vec shift_left(vec v, int count)  # these three shift 32-bit lanes
    vec shift_right(vec v, int count)
    vec shift_signed(vec v, int count)  # to the right
    vec pair_products(vec a, vec b)  # of int16, each two neighbours' added into an int32
    vec bit_and(vec a, vec b)
    vec bit_or(vec a, vec b)
    vec bit_xor(vec a, vec b)
    vec add_bits(vec* digit, vec a, vec b, bint invert_b)  # a full adder a bit; returns the carry
    vec count_byte_bits(vec v)
    vec fold_negatives(vec v, int size)  # where the top bit is set, flips all the others
    vec is_below(vec a, vec b, int size)  # all ones, or zero
    vec is_less(vec a, vec b, int size)  # the same, of signed lanes
    vec minimum(vec a, vec b, int size)
    vec maximum(vec a, vec b, int size)
    vec maximum_given(vec a, vec b, vec least, int size)  # where least = minimum(a, b)
    vec pick_below(vec a, vec b, vec if_below, vec otherwise, int size)
    vec count_below(vec counts, vec a, vec b, int size)  # counts + (a < b)
    vec byte_fractions(vec a, vec b, int bias)  # (a * b + bias) // 255, for bias up to 127
    vec mix_bytes(vec a, vec b, vec shares)  # a + (b - a) * shares / 255, rounded
    vec premultiplied(vec pixels)  # of four bytes each, rounded; the last is the alpha, and stays
    vec with_byte(vec quads, int place, vec v, int byte)  # into a zero byte of each 32-bit lane
    void prepare_table(uint8_t* table)  # of 256 bytes, for this:
    vec look_up_bytes(vec v, const uint8_t* table)

    # Lane by lane, on float32 or float64. Three also take int16, of 15 fractional bits.
    vec splat_real(double value, int size)
    vec add_reals(vec a, vec b, int size)  # this,
    vec subtract_reals(vec a, vec b, int size)
    vec multiply_reals(vec a, vec b, int size)  # this, which rounds half up,
    # and this, which is not fused. An int16 weight is stored twice, to be the quicker to load.
    vec add_product(vec total, vec samples, const void* weight, int size)
    vec divide_reals(vec a, vec b, int size)
    vec equal_reals(vec a, vec b, int size)  # all ones, or zero
    vec either_is_nan(vec a, vec b, int size)
    vec floats_of_integers(vec v)  # float32, of int32
    vec integers_of_floats(vec v)  # truncated
    vec is_below_reals(vec a, vec b, int size)
    vec add_fused_product(vec total, vec samples, float weight)
    vec scaled_product(vec a, vec b, float scale)  # float32; any NaN becomes the quiet one

    # Across lanes. A block is 16 bytes.
    vec bytes_of_floats(const vec* four, bint truncates)  # in order, clamped; NaN is not allowed
    vec bytes_of_words(const vec* two, int bits)  # of int16: in order, shifted right and clamped
    vec clamp_to_bytes(const vec* four)  # of int32: a block of the result holds that block of each
    vec shuffle_blocks(vec v, vec order)  # each block by its own; an order of 128 gives 0
    void unzip(vec* a, vec* b, int size)  # in each block: the even lanes of both, and the odd
    vec spread_lane(vec v, int lane)  # each block is filled with this one of its 32-bit lanes
    bint any_bit(vec v)
    int lanes_at_most(vec a, vec limit, int size)  # size 2 or 4
    void transpose(vec* square, int size)  # size 4 or 8
    vec transpose_bytes(vec v)  # each 16 bytes, as a 4 by 4 square
    vec quads_of_triples(vec v)  # the same from each 12 bytes, with a fourth row of zeros
    vec times_alpha(vec pixels)  # of four float32 each; the last is the alpha, and stays
    # A bit for each pair of int16 coordinates whose squared distance from centre is below limit.
    uint64_t within_distance(vec points, vec centre, vec limit)

    # Sixteen 16-bit counts.
    ctypedef struct Bins16:
        pass

    enum: BIN_VECTORS "(64 / VECTOR_BYTES)"  # that hold them in 32 bits

    Bins16 add_bins(Bins16 a, Bins16 b)
    Bins16 subtract_bins(Bins16 a, Bins16 b)
    int bins_at_most(Bins16 bins, uint16_t limit)
    vec widen_bins(Bins16 bins, int part)  # one vector of them, as signed 32-bit counts

    int count_bits(uint64_t bits)
    int count_bits_of_512(const vec* bits)
    int word_of_nth_bit(const vec* bits, uint32_t* n)  # of 512; n then counts within those 64

    # Exact sums of bytes times 22-bit weights, a few taps at a time, rounded as Pillow rounds.
    ctypedef struct WeightPair:
        pass

    enum: GROUP_TAPS  # 2 or 4
    enum: GROUP_VECTORS  # that hold their samples

    ctypedef struct WeightGroup:
        pass

    # A sum for each 32-bit lane. A lane's four bytes are four taps, and make one group or two.
    # Short weights are at most 32639 in magnitude, and their totals are not rounded or shifted.
    ctypedef struct LaneSums:
        pass

    void make_group(vec* group, vec quads, int part, bint is_short)
    LaneSums lane_sums(bint is_short)
    void add_group(LaneSums* sums, const vec* group, const WeightGroup* weights, bint is_short)
    vec lane_totals(const LaneSums* sums, bint is_short)
    vec pack_bytes(const vec* totals)  # totals[i], clamped, becomes byte i of each lane

    # A sum for each byte. On x86 the two weights of a pair must add up to less than 2 in magnitude.
    ctypedef struct ByteSums:
        pass

    ByteSums byte_sums()
    void add_rows(ByteSums* sums, vec first, vec second, const WeightPair* weights)
    vec byte_totals(const ByteSums* sums)
