"""Choosing a palette for some colours, and giving each pixel its nearest entry.

A colour is a word that holds red, green and blue from its lowest byte up, and then alpha. A pixel
of 0 is clear, and gets any entry.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memset

from imgops._core.kernels.tiles cimport Scratch, allocate, allocate_rows
from imgops._core.kernels.views cimport clear, const_borrow, row_of
from imgops._core.kernels.watch cimport Watch


cdef enum:
    MOST_ENTRIES = 256
    ROUNDS = 3  # of k-means
    CELL_BITS = 3  # of each channel, that colours in one cell may differ in
    CELLS_ACROSS = 256 >> CELL_BITS
    CELLS = CELLS_ACROSS * CELLS_ACROSS * CELLS_ACROSS


cdef struct Cluster:
    Py_ssize_t start, stop  # of its colours
    int64_t sums[3]
    double error  # the sum of their squared distances from its mean
    int widest  # the channel that has most of that


cdef inline int32_t channel_of(uint32_t colour, int channel) noexcept nogil:
    return colour >> 8 * channel & 0xFF


cdef Cluster cluster_of(
    const uint32_t[::1] colours, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Cluster cluster
    cdef int64_t total, squares
    cdef double error, largest = -1
    cdef Py_ssize_t i
    cdef int channel
    cluster.start, cluster.stop, cluster.error = start, stop, 0
    for channel in range(3):
        total = squares = 0
        for i in range(start, stop):
            total += channel_of(colours[i], channel)
            squares += channel_of(colours[i], channel) * channel_of(colours[i], channel)
        error = squares - total * (<double>total / (stop - start))
        cluster.sums[channel], cluster.error = total, cluster.error + error
        if error > largest:
            cluster.widest, largest = channel, error
    return cluster


cdef inline Py_ssize_t partition(uint32_t[::1] colours, const Cluster* cluster) noexcept nogil:
    """Cut the cluster at its widest channel's mean, and return where the upper part starts."""
    cdef int32_t mean = cluster.sums[cluster.widest] // (cluster.stop - cluster.start)
    cdef Py_ssize_t i, middle = cluster.start
    cdef uint32_t colour
    for i in range(cluster.start, cluster.stop):
        colour = colours[i]
        colours[i], colours[middle] = colours[middle], colour
        middle += channel_of(colour, cluster.widest) <= mean
    return middle


cdef inline uint32_t mean_of(const int64_t* sums, int64_t count) noexcept nogil:
    cdef uint32_t colour = 0
    cdef int channel
    for channel in range(3):
        colour |= (sums[channel] + count // 2) // count << 8 * channel
    return colour


cdef int split(uint32_t[::1] palette, uint32_t[::1] colours) noexcept nogil:
    """Keep halving the cluster with the most error. That finds small, bright things too."""
    cdef Cluster clusters[MOST_ENTRIES]
    cdef Py_ssize_t middle
    cdef int i, worst, count = 1
    clusters[0] = cluster_of(colours, 0, colours.shape[0])
    while count < palette.shape[0]:
        worst = 0
        for i in range(count):
            worst = i if clusters[i].error > clusters[worst].error else worst
        if clusters[worst].error < 0.25:  # each has one colour
            break
        middle = partition(colours, &clusters[worst])
        clusters[count] = cluster_of(colours, middle, clusters[worst].stop)
        clusters[worst] = cluster_of(colours, clusters[worst].start, middle)
        count += 1
    for i in range(count):
        palette[i] = mean_of(clusters[i].sums, clusters[i].stop - clusters[i].start)
    return count


@cython.final
cdef class Palette(Scratch):
    """A palette that is fitted to `colours`, which it reorders. There must be at least one.

    A search compares only the entries that can be nearest to some colour of the same cell, as in
    Heckbert, "Color image quantization for frame buffer display" (1982). One thread may use it.
    """

    cdef uint32_t[::1] entries
    cdef int32_t[:, ::1] channels  # the same, with a row for each channel
    cdef uint32_t[::1] lists  # for each cell: 0 until it is needed, then where its list starts
    cdef uint8_t[::1] listed  # each list's length less one, and its entries
    cdef Py_ssize_t listed_length

    def __init__(self, uint32_t[::1] colours not None, int most_entries):
        cdef int _round
        self.entries = allocate[uint32_t](self, most_entries)
        self.channels = allocate_rows[int32_t](self, 3, MOST_ENTRIES)
        self.lists = allocate[uint32_t](self, CELLS)
        self.listed = allocate[uint8_t](self, 1 + CELLS * (1 + most_entries))  # mostly untouched
        with nogil:
            most_entries = split(self.entries, colours)
        self.entries = self.entries[:most_entries]
        with nogil:
            self.forget_lists()
            for _round in range(ROUNDS):
                self.move_to_means(colours)
                self.forget_lists()

    def table(self):
        """Return the red, green and blue of each entry."""
        return bytes([self.channels[i % 3, i // 3] for i in range(3 * self.entries.shape[0])])

    cdef void forget_lists(self) noexcept nogil:
        cdef int channel, entry
        clear(self.lists)
        self.listed_length = 1
        for channel in range(3):
            for entry in range(self.entries.shape[0]):
                self.channels[channel, entry] = channel_of(self.entries[entry], channel)

    cdef void move_to_means(self, const uint32_t[::1] colours) noexcept nogil:
        cdef int64_t sums[MOST_ENTRIES][4]  # of each channel, and the count
        cdef Py_ssize_t i
        cdef int entry, channel
        memset(sums, 0, sizeof(sums))
        for i in range(colours.shape[0]):
            entry = self.nearest(colours[i]) & 0xFF
            for channel in range(4):
                sums[entry][channel] += channel_of(colours[i], channel) if channel < 3 else 1
        for entry in range(self.entries.shape[0]):
            if sums[entry][3]:
                self.entries[entry] = mean_of(sums[entry], sums[entry][3])

    cdef uint32_t make_list(self, uint32_t colour) noexcept nogil:
        """List the entries that can be nearest to some colour in this colour's cell."""
        cdef int32_t closest[MOST_ENTRIES]
        cdef int32_t farthest[MOST_ENTRIES]
        cdef int32_t centre, offset, reach = (1 << CELL_BITS) - 1, bound = 1 << 30
        cdef int channel, entry, count = self.entries.shape[0]
        cdef Py_ssize_t start = self.listed_length, stop = start + 1
        cdef int32_t[::1] values = row_of(self.channels, 0)
        for entry in range(count):
            closest[entry] = farthest[entry] = 0
        for channel in range(3):  # in halves, so that the centre is whole
            centre = 2 * (channel_of(colour, channel) & ~reach) + reach
            values = row_of(self.channels, channel)
            for entry in range(count):
                offset = abs(2 * values[entry] - centre)
                closest[entry] += max(offset - reach, 0) * max(offset - reach, 0)
                farthest[entry] += (offset + reach) * (offset + reach)
        for entry in range(count):
            bound = min(bound, farthest[entry])
        for entry in range(count):
            if closest[entry] <= bound:
                self.listed[stop] = entry
                stop += 1
        self.listed[start], self.listed_length = stop - start - 2, stop
        return start

    cdef inline uint32_t nearest(self, uint32_t colour) noexcept nogil:
        """Return the squared distance times 256, plus the entry."""
        cdef uint32_t distance, cell = 0, best = 0xFFFFFFFFU
        cdef int32_t difference
        cdef int channel, entry
        cdef Py_ssize_t i
        for channel in range(3):
            cell = cell * CELLS_ACROSS + (channel_of(colour, channel) >> CELL_BITS)
        if not self.lists[cell]:
            self.lists[cell] = self.make_list(colour)
        for i in range(self.lists[cell], self.lists[cell] + self.listed[self.lists[cell]] + 1):
            entry, distance = self.listed[i + 1], 0
            for channel in range(3):
                difference = self.channels[channel, entry] - channel_of(colour, channel)
                distance += difference * difference
            best = min(best, distance << 8 | entry)
        return best

    def assign(self, uint8_t[:, ::1] indices not None, const uint32_t[:, ::1] pixels not None):
        """Give each pixel its nearest entry. Return the sum of the squared errors."""
        cdef Watch watch = Watch()
        cdef Py_ssize_t x, y
        cdef uint32_t found = 0
        cdef int64_t error = 0
        with nogil:
            for y in range(pixels.shape[0]):
                if watch.interrupted(pixels.shape[1]):
                    break
                for x in range(pixels.shape[1]):
                    if not x or pixels[y, x] != pixels[y, x - 1]:
                        found = self.nearest(pixels[y, x]) if pixels[y, x] else 0
                    indices[y, x], error = found & 0xFF, error + (found >> 8)
        watch.raise_if_stopped()
        return error

    def dither(self, uint8_t[:, ::1] indices not None, const uint32_t[:, ::1] pixels not None):
        """Improve assigned indices by Floyd and Steinberg's diffusion. Exact pixels stay exact."""
        cdef Scratch scratch = Scratch()
        # Sixteenths, for each channel of this row and the next, with a pixel's margin at each end.
        cdef int32_t[:, ::1] owed = allocate_rows[int32_t](scratch, 2, 3 * (pixels.shape[1] + 2))
        cdef Watch watch = Watch()
        cdef Py_ssize_t y
        with nogil:
            clear(row_of(owed, 0))
            for y in range(pixels.shape[0]):
                if watch.interrupted(pixels.shape[1]):
                    break
                self.dither_row(
                    row_of(indices, y), const_borrow(&pixels[y, 0], pixels.shape[1]),
                    row_of(owed, y % 2), row_of(owed, 1 - y % 2),
                )
        watch.raise_if_stopped()

    cdef inline void dither_row(
        self,
        uint8_t[::1] indices,
        const uint32_t[::1] pixels,
        int32_t[::1] owed,
        int32_t[::1] below,
    ) noexcept nogil:
        """A quarter of each error is let go, so that an edge leaves no trail."""
        cdef Py_ssize_t x, at
        cdef uint32_t wanted
        cdef int32_t value, error
        cdef int channel
        clear(below)
        for x in range(pixels.shape[0]):
            if not pixels[x] or pixels[x] & 0xFFFFFF == self.entries[indices[x]]:
                continue
            wanted = 0
            for channel in range(3):
                value = channel_of(pixels[x], channel) + (3 * owed[3 * x + 3 + channel] + 32 >> 6)
                wanted |= min(max(value, 0), 255) << 8 * channel
            indices[x] = self.nearest(wanted) & 0xFF
            for channel in range(3):
                at = 3 * x + 3 + channel
                error = channel_of(wanted, channel) - self.channels[channel, indices[x]]
                owed[at + 3] += 7 * error
                below[at - 3] += 3 * error
                below[at] += 5 * error
                below[at + 3] += error
