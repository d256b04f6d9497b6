#include "core/neighbors/shortlist.h"

#include <stdlib.h>

static int nearest_first(const void *a, const void *b) {
    const hg_prospect *left = a;
    const hg_prospect *right = b;
    if (left->high != right->high) {
        return left->high < right->high ? -1 : 1;
    }
    return left->row < right->row ? -1 : 1;
}

/* Drops the prospects that k others are sure to beat. */
static void prune(hg_shortlist *list) {
    qsort(list->prospects, list->count, sizeof *list->prospects, nearest_first);
    hg_prospect last = list->prospects[list->k - 1];
    size_t kept = list->k;
    for (size_t i = list->k; i < list->count; i++) {
        hg_prospect prospect = list->prospects[i];
        if (prospect.low < last.high ||
            (prospect.low == last.high && prospect.low < prospect.high)) {
            list->prospects[kept++] = prospect;
        }
    }
    list->count = kept;
    list->bound = last.high;
}

static void settle(hg_shortlist *list) {
    for (hg_prospect *prospect = list->prospects; prospect < list->prospects + list->count;
         prospect++) {
        if (prospect->low < prospect->high) {
            prospect->low = prospect->high = list->measure(list->query, prospect->row);
        }
    }
    prune(list);
}

void hg_shortlist_add(hg_shortlist *list, hg_prospect prospect) {
    size_t capacity = hg_shortlist_capacity(list->k);
    list->prospects[list->count++] = prospect;
    if (list->count == capacity) {
        prune(list);
        if (list->count > capacity / 2) {
            settle(list);
        }
    }
}

void hg_shortlist_finish(hg_shortlist *list) {
    prune(list);
    settle(list);
}
