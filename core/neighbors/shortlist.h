/* The rows that may yet be among one query's k nearest, when distances are known only roughly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The distance is within [low, high], and exact once they are equal. */
typedef struct {
    double low;
    double high;
    uint32_t row;
} hg_prospect;

typedef struct {
    hg_prospect *prospects; /* room for hg_shortlist_capacity(k) */
    size_t count;
    size_t k;
    double bound; /* k of the rows so far are no farther than this; infinity at first */
    double (*measure)(const void *query, uint32_t row);
    const void *query;
} hg_shortlist;

static inline size_t hg_shortlist_capacity(size_t k) {
    return 3 * k + 16;
}

/* Rows must come in rising order, so that one which only equals `bound` need not be added. */
void hg_shortlist_add(hg_shortlist *list, hg_prospect prospect);
/* Leaves the k nearest, exact and in order. */
void hg_shortlist_finish(hg_shortlist *list);
