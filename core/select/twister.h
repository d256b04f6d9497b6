/* The shuffles of NumPy's RandomState (MT19937), so that folds are scikit-learn's for any seed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HG_TWISTER_WORDS = 624 };

typedef struct {
    uint32_t words[HG_TWISTER_WORDS];
    size_t next;
} hg_twister;

void hg_twister_seed(hg_twister *twister, uint32_t seed);
void hg_twister_shuffle(hg_twister *twister, uint32_t *items, size_t count);
