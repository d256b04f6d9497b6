/* How much freed memory malloc may hold on to. Fresh pages cost more than filling them does, so
 * what one job frees is kept for the next; but never enough to outgrow the limit. */
#pragma once

#include "core/base/memory.h"

void hg_heap_tune(const hg_budget *budget);
/* Gives all free memory back to the system. */
void hg_heap_trim(void);
/* Does so if that is a large part of the limit. Any thread may call it. */
void hg_heap_trim_excess(const hg_budget *budget);
/* The same before work that needs about `bytes`, unless those are too few to matter. */
void hg_heap_make_room(const hg_budget *budget, size_t bytes);
