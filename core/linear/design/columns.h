/* A two-class lesson by columns, for solvers that move one weight at a time. */
#pragma once

#include "core/linear/design/lesson.h"

enum { HG_COLUMN_COPY_BYTES = sizeof(double) + sizeof(uint32_t) }; /* for each value */

/* A row for each weight, the intercept last: how fast it raises the margin of each of the lesson's
 * rows. The design must hold its features. */
bool hg_lesson_columns(const hg_ctx *ctx, hg_arena *arena, const hg_lesson *lesson, hg_matrix *out);
