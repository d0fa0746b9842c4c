# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: cdivision=True, freethreading_compatible=True
"""The kernel in C. `plain.py` says what each function does, and is its oracle."""

import numpy as np

from foldtree._kernel.threads import stop_if_abandoned

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.math cimport INFINITY, M_LN2, log, log1p
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address) noexcept nogil

ctypedef Py_ssize_t intp
ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t
ctypedef fused term_t:
    int64_t
    double

cdef enum:
    GINI, ENTROPY, SQUARES, POISSON
    TABULATED = 65536
    BLOCK = 48
    # A processor may hold each read back until it knows where earlier writes go. So the loops that
    # write to scattered places first read this many entries, which is up to three times as quick.
    BATCH = 8


cdef inline void _place(
    const int64_t* words, intp count, bint by_node, const int64_t* moves,
    intp* places, int64_t* result,
) noexcept nogil:
    """Write some words to the next places of their codes, or `by_node` of their new nodes."""
    cdef int64_t keys[BATCH]
    cdef int64_t moved[BATCH]
    cdef intp at
    for at in range(count):
        keys[at] = moves[<uint32_t>words[at]] if by_node else words[at]
        moved[at] = words[at] ^ <uint32_t>keys[at] if by_node else words[at]
    for at in range(count):
        places[keys[at] >> 32] += 1
        keys[at] = places[keys[at] >> 32] - 1
    for at in range(count):
        result[keys[at]] = moved[at]


def sort(const code_t[:, ::1] codes, const intp[::1] features, const intp[::1] rows, intp size):
    result = np.empty((len(features), len(rows)), np.int64)
    cdef int64_t[:, ::1] words = result
    cdef int64_t[::1] unsorted = np.empty(len(rows), np.int64)
    cdef intp[::1] places = np.empty(size + 2, np.intp)
    cdef intp at, entry, code, count = rows.shape[0]
    with nogil:
        for at in range(features.shape[0]):
            places[:] = 0
            for entry in range(count):
                unsorted[entry] = <int64_t>codes[features[at], rows[entry]] << 32 | entry
            for entry in range(count):
                places[(unsorted[entry] >> 32) + 1] += 1
            for code in range(size):
                places[code + 1] += places[code]
            for entry in range(count // BATCH):
                _place(&unsorted[entry * BATCH], BATCH, False, NULL, &places[0], &words[at, 0])
            for entry in range(count - count % BATCH, count):
                _place(&unsorted[entry], 1, False, NULL, &places[0], &words[at, 0])
    return result


def partition(const int64_t[:, ::1] words, const int64_t[::1] moves, const intp[::1] starts, room):
    cdef intp node_count = len(starts) - 1, kept = starts[node_count], at, entry, node
    cdef intp count = words.shape[1]
    cdef const int64_t* ahead
    cdef int64_t[::1] moved = room
    cdef intp[::1] places = np.empty(node_count + 1, np.intp)
    with nogil:
        for at in range(words.shape[0]):
            for node in range(node_count + 1):  # The next feature overwrites the dropped words.
                places[node] = at * kept + starts[node]
            for entry in range(count // BATCH):
                ahead = &words[at, min((entry + 3) * BATCH, count - BATCH)]
                for node in range(BATCH):
                    prefetch(&moves[<uint32_t>ahead[node]])
                _place(&words[at, entry * BATCH], BATCH, True, &moves[0], &places[0], &moved[0])
            for entry in range(count - count % BATCH, count):
                _place(&words[at, entry], 1, True, &moves[0], &places[0], &moved[0])
    return room[: len(words) * kept].reshape(len(words), kept)


cdef int _compare(const void* first, const void* second) noexcept nogil:
    return (<const intp*>first)[0] - (<const intp*>second)[0]


cdef inline void _add(
    double* tally, intp slot, const double[:, ::1] amounts, intp entry, intp width
) noexcept nogil:
    cdef intp column
    if not width:
        tally[slot] += 1
    elif width == 2:  # As common as it is short, so it is worth no loop.
        tally[2 * slot] += amounts[entry, 0]
        tally[2 * slot + 1] += amounts[entry, 1]
    else:
        for column in range(width):
            tally[slot * width + column] += amounts[entry, column]


cdef inline uint64_t _tally(
    const code_t* codes, const intp* rows, const int32_t* slots, double* grid, intp depth
) noexcept nogil:
    """Count a batch of entries along the axes (code, slot), and give a bit for each code met."""
    cdef intp places[BATCH]
    cdef intp at
    cdef uint64_t met = 0
    for at in range(BATCH):
        places[at] = codes[rows[at]] * depth + slots[at]
        met |= <uint64_t>1 << codes[rows[at]]
    for at in range(BATCH):
        grid[places[at]] += 1
    return met


def histogram(
    const code_t[:, ::1] codes, const intp[::1] features, const intp[::1] rows, intp size,
    const intp[::1] starts, const int32_t[::1] slots, const double[:, ::1] amounts, intp depth,
):
    cdef intp node_count = len(starts) - 1, width = amounts.shape[1], filled = 0
    cdef intp at, node, entry, code, first, stop, cell, column
    cdef uint64_t met
    cdef bint is_small = size < 64 and depth < 64
    cdef intp room = 0
    for node in range(node_count):
        room += features.shape[0] * min(starts[node + 1] - starts[node], size + 1)
    results = np.zeros(len(features) * node_count + 1, np.intp), np.empty(room, np.intp)
    tallies = np.zeros((room, depth))
    cdef intp[::1] bounds = results[0], found = results[1], cells = np.full(size + 1, -1)
    cdef double[:, ::1] sums = tallies, grid = np.zeros((size + 1 if is_small else 0, depth))
    cdef const code_t[::1] own
    with nogil:
        for at in range(features.shape[0]):
            own = codes[features[at]]
            for node in range(node_count):
                first = filled
                if is_small:  # Add into a place for every code, and then keep those that were used.
                    met, entry, stop = 0, starts[node], starts[node + 1]
                    while not width and entry + BATCH <= stop:
                        met |= _tally(&own[0], &rows[entry], &slots[entry], &grid[0, 0], depth)
                        entry += BATCH
                    for entry in range(entry, stop):
                        code = own[rows[entry]]
                        met |= <uint64_t>1 << code
                        _add(&grid[code, 0], slots[entry], amounts, entry, width)
                    for code in range(size + 1):
                        if met >> code & 1:
                            for column in range(depth):
                                sums[filled, column], grid[code, column] = grid[code, column], 0
                            found[filled], filled = code, filled + 1
                else:
                    for entry in range(starts[node], starts[node + 1]):
                        code = own[rows[entry]]
                        if cells[code] < 0:
                            cells[code], found[filled], filled = 0, code, filled + 1
                    qsort(&found[first], filled - first, sizeof(intp), _compare)
                    for cell in range(first, filled):
                        cells[found[cell]] = cell
                    for entry in range(starts[node], starts[node + 1]):
                        _add(&sums[cells[own[rows[entry]]], 0], slots[entry], amounts, entry, width)
                    for cell in range(first, filled):
                        cells[found[cell]] = -1
                bounds[at * node_count + node + 1] = filled
    return results[0], results[1][:filled], tallies[:filled]


def add_up(const double[:, ::1] amounts, const double[::1] units, const intp[::1] keys, intp size):
    cdef intp last = amounts.shape[1] - 1
    results = np.empty((len(keys), last, len(units))), np.zeros((size, last + 1, len(units)))
    cdef double[:, :, ::1] parts = results[0], sums = results[1]
    cdef intp entry, column, part
    cdef double left, cut
    with nogil:
        for entry in range(keys.shape[0]):
            for column in range(last + 1):
                left = amounts[entry, column]
                for part in range(units.shape[0]):
                    cut = <int64_t>(left / units[part]) * units[part]
                    if column < last:
                        parts[entry, column, part] = cut
                    sums[keys[entry], column, part] += cut
                    left -= cut
    return results


cdef double _x_log_x[TABULATED]
for _count in range(1, TABULATED):
    _x_log_x[_count] = _count * log(_count) / M_LN2


cdef inline term_t _term(int64_t count, term_t kind) noexcept nogil:
    """Give what a count adds to the quick score of a side: whole for Gini, and not for entropy."""
    if term_t is int64_t:
        return count * count
    else:
        return _x_log_x[count] if count < TABULATED else count * log(count) / M_LN2


cdef inline bint _is_near(
    term_t low, term_t high, int64_t low_size, int64_t high_size, double bar, double* score
) noexcept nogil:
    """Say whether a cut's quick score reaches the bar, and only then divide to give it."""
    if term_t is int64_t:
        if low * <double>high_size + high * <double>low_size < bar * (low_size * high_size):
            return False
        score[0] = low / <double>low_size + high / <double>high_size
    else:
        score[0] = low + high - _term(low_size, low) - _term(high_size, low)
    return score[0] >= bar


cdef inline double _mass(const double* votes, intp slots, int criterion) noexcept nogil:
    cdef double total = 0, mass = 0, rest = 0
    cdef intp slot, most = 0
    if criterion == POISSON:
        return 2 * votes[1] * log(votes[2] / votes[1]) if votes[1] > 0 else 0
    for slot in range(slots):
        mass += votes[slot] * total
        total += votes[slot]
    if criterion == GINI:
        return 2 * mass / total
    mass = 0
    for slot in range(slots):
        most = slot if votes[slot] > votes[most] else most
    for slot in range(slots):
        if slot != most and votes[slot] > 0:
            mass += votes[slot] * log(total / votes[slot])
            rest += votes[slot]
    return (mass + votes[most] * log1p(rest / votes[most])) / M_LN2


@cython.final
cdef class _Scanner:
    """The state of `scan` in one segment. A cut is twice its last low position, plus its way."""

    cdef const int64_t[::1] words
    cdef const int32_t[::1] slots
    cdef const double[:, ::1] amounts
    cdef const double[:, ::1] wholes, factors
    cdef double[::1] before, missing, low, high, drops, low_votes
    cdef int64_t[:, ::1] counts
    cdef int64_t[::1] cuts
    cdef intp slot_count, parts, node, trend, focus, first, end, stop, found, pending, work
    cdef int criterion
    cdef double mass, slack, lightest, least_side, missing_votes, best, margin, floor

    cdef inline void add(self, double* tally, intp at) noexcept nogil:
        cdef intp entry = <uint32_t>self.words[at]
        _add(tally, self.slots[entry], self.amounts, entry, self.amounts.shape[1])

    cdef inline void judge(self, intp cut, bint is_last) noexcept nogil:
        """Score the cut that has the tally `before`, and keep it if it is the best so far."""
        cdef intp slot, part, at, focus = self.focus
        cdef double low, high, side, low_weight = 0, high_weight = 0, low_votes = 0, high_votes = 0
        cdef double drop = 0, lighter, joins = 1 - (cut & 1)
        for slot in range(self.slot_count):
            low = high = 0
            for part in range(self.parts - 1, -1, -1):
                at = slot * self.parts + part
                side = self.before[at] + joins * self.missing[at]
                low, high = low + side, high + (self.wholes[self.node, at] - side)
            if slot == 0 or self.criterion < SQUARES:
                low_weight, high_weight = low_weight + low, high_weight + high
                side = self.factors[self.node, slot]
                low, high = low * side, high * side
                low_votes, high_votes = low_votes + low, high_votes + high
            self.low[slot], self.high[slot] = low, high
        if min(low_weight, high_weight) <= 0 or min(low_weight, high_weight) < self.lightest:
            return
        lighter = min(
            low_votes - joins * self.missing_votes,
            high_votes - (0 if is_last else (1 - joins) * self.missing_votes),
        )
        if self.least_side and lighter < self.least_side:
            return
        if self.criterion == POISSON:  # From here on, a side's size is its exposure.
            low_weight, high_weight = self.low[2], self.high[2]
        if self.trend and not is_last:
            if self.trend * (self.high[focus] / high_weight - self.low[focus] / low_weight) < 0:
                return
        if self.criterion == SQUARES:
            for slot in range(1, self.slot_count):
                side = self.high[slot] * low_weight - self.low[slot] * high_weight
                side /= low_weight * high_weight
                drop += side * side
            drop *= low_weight * high_weight / (low_weight + high_weight)
        else:
            drop = self.mass - (
                _mass(&self.low[0], self.slot_count, self.criterion)
                + _mass(&self.high[0], self.slot_count, self.criterion)
            )
        if self.found and not drop > self.drops[self.found - 1]:
            return
        if self.found and drop > self.drops[self.found - 1] + self.slack:
            self.found = 0
        self.drops[self.found], self.cuts[self.found] = drop, cut
        self.low_votes[self.found] = low_votes
        self.found += 1

    cdef int every_cut(self) except -1 nogil:
        """Judge each cut between present values."""
        cdef intp at
        for at in range(self.first, self.end - 1):
            self.add(&self.before[0], at)
            if self.words[at] >> 32 != self.words[at + 1] >> 32:
                if self.end < self.stop:
                    self.judge(2 * at, False)
                self.judge(2 * at + 1, False)
                self.work += self.slot_count * self.parts
                if self.work > 1 << 22:
                    self.work = 0
                    with gil:
                        PyErr_CheckSignals()
                        stop_if_abandoned()
        return 0

    cdef inline double defer(self, intp cut, intp low_size, double score) noexcept nogil:
        """Note a cut whose quick score is near the best, and give the bar for the next."""
        cdef intp slot, present = cut // 2 + 1 - self.first
        if min(low_size, self.stop - self.first - low_size) >= self.lightest:
            if min(present, self.end - self.first - present) >= self.least_side:
                if self.pending >= 0 and score <= self.best + self.margin:
                    self.judge(self.pending, False)
                self.pending, self.best = cut, max(self.best, score)
                for slot in range(self.slot_count):
                    self.before[slot] = self.counts[0, slot]
        return max(self.best - self.margin, self.floor)


cdef struct Side:
    double weight, total, more_weight, more_total  # The last two are second parts.


cdef inline intp _next_mean(
    const int64_t* words, const double* amounts, intp parts, intp at, intp last,
    Side* side, double all_weight, double mean, double bar,
) noexcept nogil:
    """Add entries to the low side until a cut after one may reach the bar, and give its place."""
    cdef Side low = side[0]
    cdef const double* own
    cdef double weight, gap, light = 1e-6 * all_weight * all_weight
    bar /= all_weight
    while True:
        prefetch(amounts + 2 * parts * <uint32_t>words[min(at + 24, last)])
        own = amounts + 2 * parts * <uint32_t>words[at]
        weight = low.weight = low.weight + own[0]
        gap = low.total = low.total + own[parts]
        if parts == 2:
            low.more_weight, low.more_total = low.more_weight + own[1], low.more_total + own[3]
            weight, gap = weight + low.more_weight, gap + low.more_total
        gap, weight = gap - mean * weight, weight * (all_weight - weight)
        if gap * gap >= bar * weight or weight <= light or at == last:
            side[0] = low
            return at
        at += 1


cdef void _likely_means(_Scanner state) noexcept nogil:
    """Do as `every_cut` does for one number in up to two parts, but judge only promising cuts."""
    cdef const int64_t* words = &state.words[0]
    cdef const double* amounts = &state.amounts[0, 0]
    cdef intp parts = state.parts, at, way, last = state.end - 2, pending = -1
    cdef bint has_missing = state.end < state.stop, is_sure
    cdef Side side = Side(0, 0, 0, 0)
    cdef double margin = 1e-7 * state.mass, bar = max(state.floor - margin, -1)
    cdef double all_weight = 0, all_total = 0, missing_weight = 0, missing_total = 0
    cdef double low, high, gap, score, pending_score = 0
    for at in range(parts):
        all_weight += state.wholes[state.node, at]
        all_total += state.wholes[state.node, parts + at]
        missing_weight += state.missing[at]
        missing_total += state.missing[parts + at]
    # A very light side is lost in the rounding here, so it is always judged.
    cdef double mean = all_total / all_weight, light = 1e-6 * all_weight
    cdef double ample = light + max(state.lightest, state.least_side + missing_weight)
    at = state.first - 1
    while at < last:
        score = -1 if has_missing else bar
        if parts == 2:  # As a constant, it takes a branch out of the loop.
            at = _next_mean(words, amounts, 2, at + 1, last, &side, all_weight, mean, score)
        else:
            at = _next_mean(words, amounts, 1, at + 1, last, &side, all_weight, mean, score)
        if not (words[at] ^ words[at + 1]) >> 32:
            continue
        for way in range(1 - has_missing, 2):
            low, gap = side.weight + side.more_weight, side.total + side.more_total
            if not way:
                low, gap = low + missing_weight, gap + missing_total
            high, gap = all_weight - low, gap - mean * low
            if gap * gap * all_weight < bar * low * high and min(low, high) > light:
                continue
            # A cut waits to be judged, since a clearly better one that no rule refuses may follow.
            is_sure = not state.trend and min(low, high) > ample
            score = gap * gap * all_weight / (low * high) if is_sure else INFINITY
            if pending >= 0 and not (is_sure and score > pending_score + margin):
                state.judge(pending, False)
                if state.found:
                    bar = max(bar, state.drops[state.found - 1] - margin)
            if is_sure:
                bar = max(bar, score - margin)
            pending, pending_score = 2 * at + way, score
            state.before[parts - 1], state.before[2 * parts - 1] = side.more_weight, side.more_total
            state.before[0], state.before[parts] = side.weight, side.total
    if pending >= 0:
        state.judge(pending, False)


cdef inline double _at_most(double events, double due, double rest, double rest_due) noexcept nogil:
    """Bound the deviance that a cut saves from above, with no logarithm.

    A side with more events than are due saves less than its share of Pearson's statistic. A side
    with fewer saves less than that share would be, if its due were the mean of the two.
    """
    cdef double gap = events - due
    if gap < 0:
        return gap * gap * (1 / rest_due + 2 / (due + events))
    return gap * gap * (1 / due + 2 / (rest_due + rest))


cdef void _likely_rates(_Scanner state) noexcept nogil:
    """Do as `every_cut` does for rates in one part, but judge only promising cuts."""
    cdef const int64_t* words = &state.words[0]
    cdef const double* amounts = &state.amounts[0, 0]
    cdef const double* own
    cdef intp at, way, last = state.end - 2, first_way = state.end == state.stop
    cdef double all_events = state.wholes[state.node, 1], all_time = state.wholes[state.node, 2]
    cdef double rate = all_events / all_time, margin = 1e-9 * state.mass, bar = -1
    cdef double rows = 0, events = 0, time = 0, low, low_time
    for at in range(state.first, last + 1):
        prefetch(amounts + 3 * <uint32_t>words[min(at + 24, last)])
        own = amounts + 3 * <uint32_t>words[at]
        rows, events, time = rows + own[0], events + own[1], time + own[2]
        if not (words[at] ^ words[at + 1]) >> 32:
            continue
        for way in range(first_way, 2):
            low = events if way else events + state.missing[1]
            low_time = time if way else time + state.missing[2]
            if _at_most(low, rate * low_time, all_events - low, rate * (all_time - low_time)) < bar:
                continue
            state.before[0], state.before[1], state.before[2] = rows, events, time
            state.judge(2 * at + way, False)
            if state.found:
                bar = state.drops[state.found - 1] - margin


cdef void _likely_cuts(_Scanner state, term_t zero) noexcept nogil:
    """Do as `every_cut` does for plain counts, but judge only cuts with a high quick score.

    That needs one sum for each side, so a row costs the same for any number of labels.
    """
    cdef const int64_t* words = &state.words[state.first]
    cdef const int32_t* slots = &state.slots[0]
    cdef int64_t* counts = &state.counts[0, 0]
    cdef int64_t* totals = &state.counts[1, 0]
    cdef int64_t* absent = &state.counts[2, 0]
    cdef intp size = state.stop - state.first, missing = state.stop - state.end
    cdef intp present = size - missing, at = 0, retry = 0, slot, run, count
    cdef intp margin = <intp>min(max(state.lightest, state.least_side), size) + 1
    cdef bint is_gap = True
    cdef term_t low = 0, high = 0, low_with_missing = 0, high_without = 0
    cdef double score, other, bar = -INFINITY
    state.margin = state.slack + 1e-14 * size * (size if term_t is int64_t else _term(size, zero))
    if term_t is int64_t:  # Gini's quick score is the drop in mass, plus a constant.
        bar = state.floor - state.mass + size - 2 * state.margin
    state.pending, state.best, state.floor = -1, -INFINITY, bar
    for slot in range(state.slot_count):
        counts[slot], absent[slot] = 0, <int64_t>state.missing[slot]
        totals[slot] = <int64_t>state.wholes[state.node, slot]
        high += _term(totals[slot], zero)
        low_with_missing += _term(absent[slot], zero)
        high_without += _term(totals[slot] - absent[slot], zero)
    while at < present - 1:
        if term_t is int64_t:
            # A row moves that score by less than 2, so no cut is near the bar for many rows yet.
            if at >= retry and at:
                score = low / <double>at + high / <double>(size - at)
                if missing:
                    other = low_with_missing / <double>(at + missing)
                    score = max(score, other + high_without / <double>(present - at))
                run = <intp>min(max(bar - score, 0) / 2, present - 2 - at)
                if run < 2 * state.slot_count + 4:
                    retry = at + 64
                else:
                    if state.slot_count == 2:
                        count = 0
                        for slot in range(at, at + run):
                            count += slots[<uint32_t>words[slot]]
                        counts[0], counts[1] = counts[0] + run - count, counts[1] + count
                    else:
                        for slot in range(at, at + run):
                            counts[slots[<uint32_t>words[slot]]] += 1
                    at, is_gap = at + run, False
                    low = high = low_with_missing = high_without = 0
                    for slot in range(state.slot_count):
                        count = counts[slot]
                        low, high = low + _term(count, zero), high + _term(totals[slot] - count, zero)
                        low_with_missing += _term(count + absent[slot], zero)
                        high_without += _term(totals[slot] - count - absent[slot], zero)
                    continue
        slot, run = slots[<uint32_t>words[at]], 1
        # Impurity is concave, so no cut inside a run of one label is best (Fayyad and Irani, 1992).
        if is_gap and at >= margin:
            while at + run < present - margin and slots[<uint32_t>words[at + run]] == slot:
                run += 1
            while run > 1 and not (words[at + run - 1] ^ words[at + run]) >> 32:
                run -= 1
        at += run
        counts[slot] = count = counts[slot] + run
        low += _term(count, zero) - _term(count - run, zero)
        high -= _term(totals[slot] - count + run, zero) - _term(totals[slot] - count, zero)
        if missing:
            count += absent[slot]
            low_with_missing += _term(count, zero) - _term(count - run, zero)
            count = totals[slot] - count
            high_without -= _term(count + run, zero) - _term(count, zero)
        is_gap = (words[at - 1] ^ words[at]) >> 32 != 0
        if is_gap:
            count = at + missing
            if missing and _is_near(low_with_missing, high_without, count, size - count, bar, &score):
                bar = state.defer(2 * (state.first + at - 1), count, score)
            if _is_near(low, high, at, size - at, bar, &score):
                bar = state.defer(2 * (state.first + at - 1) + 1, at, score)
    if state.pending >= 0:
        state.judge(state.pending, False)


def scan(
    const int64_t[::1] words, const intp[::1] starts, const intp[::1] nodes,
    const intp[::1] missing_codes, const intp[::1] trends,
    const int32_t[::1] slots, const double[:, ::1] amounts,
    const double[:, :, ::1] totals, const double[:, ::1] factors, const double[::1] masses,
    const double[::1] least_sides, int criterion, double lightest, double tolerance,
    double[::1] floors=None,
):
    cdef intp count = len(nodes), slot_count = totals.shape[1], parts = totals.shape[2]
    cdef intp depth = slot_count * parts, segment, node, first, stop, end, at, cut
    cdef bint is_counted = not amounts.shape[1] and (np.asarray(factors) == 1).all()
    results = np.full(count, -INFINITY), np.zeros(count), np.zeros((3, count), np.intp)
    cdef double[::1] drops = results[0], low_votes = results[1]
    cdef intp[:, ::1] places = results[2]
    cdef bint has_floors = floors is not None
    cdef _Scanner state = _Scanner()
    state.words, state.slots, state.amounts = words, slots, amounts
    state.wholes, state.factors = np.reshape(totals, (len(totals), depth)), factors
    state.parts, state.criterion, state.lightest = parts, criterion, lightest
    state.before, state.missing, state.low, state.high = np.empty((4, depth))
    state.counts = np.empty((3, slot_count), np.int64)
    cdef intp room = 0, ways
    for segment in range(count):
        first, stop = starts[segment], starts[segment + 1]
        ways = 1 + (first < stop and words[stop - 1] >> 32 == missing_codes[segment])
        room = max(room, ways * (stop - first))
    state.drops, state.low_votes = np.empty((2, room))
    state.cuts = np.empty(room, np.int64)
    with nogil:
        for segment in range(count):
            node, first, stop = nodes[segment], starts[segment], starts[segment + 1]
            state.node, state.mass, state.slack = node, masses[node], masses[node] * tolerance
            state.least_side, state.trend = least_sides[node], trends[segment]
            state.focus = max(state.trend, -state.trend) - 1
            state.found, state.slot_count, end = 0, slot_count, stop
            # A node's own labels come first, so the empty slots after them can be passed over.
            while parts == 1 and criterion < SQUARES and state.slot_count > max(state.focus + 1, 1):
                if state.wholes[node, state.slot_count - 1]:
                    break
                state.slot_count -= 1
            for at in range(state.slot_count * parts):
                state.before[at] = state.missing[at] = 0
            while end > first and words[end - 1] >> 32 == missing_codes[segment]:
                end -= 1
                state.add(&state.missing[0], end)
            state.missing_votes = 0
            for at in range((1 if criterion >= SQUARES else state.slot_count) * parts):
                state.missing_votes += state.missing[at] * state.factors[node, at // parts]
            state.first, state.end, state.stop = first, end, stop
            state.floor = floors[node] if has_floors else -INFINITY
            if criterion == SQUARES and slot_count == 2 and parts <= 2 and amounts.shape[1] == depth:
                _likely_means(state)
            elif criterion == POISSON and parts == 1 and amounts.shape[1] == depth:
                _likely_rates(state)
            elif not is_counted or state.trend:
                state.every_cut()
            elif criterion == GINI:
                _likely_cuts[int64_t](state, 0)
            else:
                _likely_cuts[double](state, 0)
            if first < end < stop:
                for at in range(state.slot_count * parts):
                    state.before[at] = state.wholes[node, at] - state.missing[at]
                state.judge(2 * end - 1, True)
            if state.found:
                drops[segment], at = state.drops[state.found - 1], 0
                if has_floors:  # If threads race here, a floor is only lower than it could be.
                    floors[node] = max(floors[node], drops[segment])
                while state.drops[at] < drops[segment] - state.slack:
                    at += 1
                low_votes[segment], cut = state.low_votes[at], state.cuts[at]
                places[0, segment] = words[cut // 2] >> 32
                places[1, segment] = words[cut // 2 + 1] >> 32
                places[2, segment] = cut & 1 if end < stop else -1
    return (results[0], results[1], *results[2])


_NUMBERS = [np.dtype(name) for name in "f8 f4 i8 i4 u4 u2 u1".split()]


cdef inline double _number(const char* cell, intp kind) noexcept nogil:
    if kind == 0:
        return (<const double*>cell)[0]
    if kind == 1:
        return (<const float*>cell)[0]
    if kind == 2:
        return (<const int64_t*>cell)[0]
    if kind == 3:
        return (<const int32_t*>cell)[0]
    if kind == 4:
        return (<const uint32_t*>cell)[0]
    return (<const uint16_t*>cell)[0] if kind == 5 else (<const uint8_t*>cell)[0]


cdef struct Question:
    const char* column  # NULL at a leaf.
    intp stride, kind, start, span
    double edge
    Question* sides[3]  # Low, high and NaN, if `span` is 0: the commonest question needs no search.


cdef inline Question* _step(
    Question* now, intp row, Question* asked, const double* edges, const intp* targets
) noexcept nogil:
    cdef intp place = now.start, span = now.span or 3, half
    cdef double value
    if now.column == NULL:
        return now
    if now.kind | now.span == 0:
        value = (<const double*>(now.column + row * now.stride))[0]
        return now.sides[(value > now.edge) + 2 * (value != value)]
    value = _number(now.column + row * now.stride, now.kind)
    while span > 1:
        half = span >> 1
        place += half * (not value <= edges[place + half - 1])
        span -= half
    return asked + targets[place]


def walk(
    columns, const intp[::1] features, const intp[::1] starts, const double[::1] edges,
    const intp[::1] targets, const intp[::1] rows, const intp[::1] nodes,
):
    columns = [
        one if one.dtype in _NUMBERS and one.flags.aligned else one.astype(np.float64)
        for one in columns
    ]
    cdef intp[:, ::1] layout = np.array(
        [(one.ctypes.data, one.strides[0], _NUMBERS.index(one.dtype)) for one in columns], np.intp
    ).reshape(-1, 3)
    result = np.empty(rows.shape[0], np.intp)
    cdef intp[::1] ends = result
    cdef int64_t[::1] memory = np.empty((features.shape[0] + 1) * sizeof(Question) // 8, np.int64)
    cdef Question* asked = <Question*>&memory[0]
    cdef const double* all_edges = &edges[0] if len(edges) else NULL  # A lone leaf has none.
    cdef const intp* all_targets = &targets[0] if len(edges) else NULL
    cdef Question* here[BLOCK]
    cdef intp entries[BLOCK]
    cdef Question* there
    cdef intp block, first, size, count, at, node, feature, place, span
    cdef uint64_t moving  # A bit for each row of the block that has further to go.
    with nogil:
        for node in range(features.shape[0]):
            there, feature = asked + node, features[node]
            there.column, there.stride = NULL, 0
            if feature >= 0:
                place, span = starts[node], starts[node + 1] - starts[node]
                there.column, there.stride = <const char*>layout[feature, 0], layout[feature, 1]
                there.kind, there.start, there.span = layout[feature, 2], place, span
                if span == 3 and edges[place + 1] == INFINITY:
                    there.span, there.edge = 0, edges[place]
                    for at in range(3):
                        there.sides[at] = asked + targets[place + at]
        # A block of rows takes each step together, so that their waits for memory overlap.
        for block in range(rows.shape[0] // BLOCK + 1):
            first = block * BLOCK
            count = min(<intp>BLOCK, rows.shape[0] - first)
            for at in range(count):
                here[at], entries[at] = asked + nodes[first + at], first + at
                prefetch(here[at].column + rows[first + at] * here[at].stride)
            while count:
                moving = 0
                for at in range(count):
                    there = _step(here[at], rows[entries[at]], asked, all_edges, all_targets)
                    moving |= <uint64_t>((there != here[at]) & (there.column != NULL)) << at
                    here[at] = there
                if moving + 1 == <uint64_t>1 << count:
                    continue
                size, count = count, 0
                for at in range(size):
                    ends[entries[at]] = here[at] - asked
                for at in range(size if moving else 0):
                    here[count], entries[count] = here[at], entries[at]
                    count += moving >> at & 1
    return result


def route(
    const code_t[:, ::1] codes, const intp[::1] features, const intp[::1] starts,
    const intp[::1] tops, const intp[::1] targets, const intp[::1] rows, const intp[::1] nodes,
):
    result = np.empty(rows.shape[0], np.intp)
    cdef intp[::1] ends = result
    cdef intp at = 0, stop, node, first, span, code, place, left, half
    cdef const code_t* own
    with nogil:
        while at < rows.shape[0]:
            node, stop = nodes[at], at + 1
            while stop < rows.shape[0] and nodes[stop] == node:
                stop += 1
            first, span = starts[node], starts[node + 1] - starts[node]
            if features[node] < 0:
                for at in range(at, stop):
                    ends[at] = -1
            elif span == 5:  # As every threshold has.
                own = &codes[features[node], 0]
                for at in range(at, stop):
                    code, place = own[rows[at]], first
                    for half in range(4):
                        place += code > tops[first + half]
                    ends[at] = targets[place]
            else:
                own = &codes[features[node], 0]
                for at in range(at, stop):
                    code, place, left = own[rows[at]], first, span
                    while left > 1:
                        half = left >> 1
                        place += half * (code > tops[place + half - 1])
                        left -= half
                    ends[at] = targets[place]
            at = stop
    return result


def gather(list items, const intp[::1] positions):
    cdef tuple result = PyTuple_New(positions.shape[0])
    cdef intp at
    for at in range(positions.shape[0]):
        item = items[positions[at]]
        Py_INCREF(item)  # The tuple takes this reference over.
        PyTuple_SET_ITEM(result, at, item)
    return result
