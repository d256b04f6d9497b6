/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} hg_random;

static inline uint64_t hg_random_next(hg_random *random) {
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Give each parallel piece of work its own `stream`, so that the thread count changes nothing. */
static inline hg_random hg_random_seeded(uint64_t seed, uint64_t stream) {
    hg_random mixer = {seed};
    mixer.state = hg_random_next(&mixer) ^ stream;
    return (hg_random){hg_random_next(&mixer)};
}

/* In [0, bound). */
static inline uint32_t hg_random_below(hg_random *random, uint32_t bound) {
    return (uint32_t)(((hg_random_next(random) >> 32) * bound) >> 32);
}

/* In [0, 1). */
static inline double hg_random_unit(hg_random *random) {
    return (double)(hg_random_next(random) >> 11) * 0x1p-53;
}

static inline void hg_shuffle(hg_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        uint32_t pick = hg_random_below(random, (uint32_t)left);
        uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
