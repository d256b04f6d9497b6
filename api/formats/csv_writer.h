/* Writes CSV that is safe to open in a spreadsheet. */
#pragma once

#include "core/base/memory.h"

/* Appends a cell, quoted if need be. Text that a spreadsheet would run as a formula gets a leading
 * apostrophe; numbers and a lone + or - stay as they are. */
bool hg_csv_write_text(const hg_ctx *ctx, hg_buffer *out, const char *text);
