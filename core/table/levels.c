#include "core/table/levels.h"

#include "core/data/dictionary.h"

/* Most label columns hold small whole numbers or the first few strings, which need no hashing. */
enum { SMALL_VALUES = 256 };

bool hg_levels_read(const hg_ctx *ctx, hg_arena *arena, hg_column column, hg_rows rows,
                    hg_levels *out) {
    HG_SCRATCH_DICTIONARY(seen);
    HG_SCRATCH_BUFFER(first_rows);
    struct {
        int32_t level_plus_1;
        uint8_t style;
    } recent[SMALL_VALUES] = {0};
    int32_t *codes = HG_NEW_RAW(ctx, arena, int32_t, rows.count);
    for (size_t i = 0; codes && i < rows.count; i++) {
        uint32_t row = (uint32_t)hg_rows_at(rows, i);
        hg_cell cell = hg_table_cell(column.table, row, column.index);
        size_t slot = cell.value >= 0 && cell.value < SMALL_VALUES ? (size_t)cell.value : 0;
        bool small = cell.value == (double)slot && !signbit(cell.value);
        if (small && recent[slot].level_plus_1 && recent[slot].style == cell.style) {
            codes[i] = recent[slot].level_plus_1 - 1;
            continue;
        }
        char key[sizeof cell.value + 1] = {(char)cell.style};
        memcpy(key + 1, &cell.value, sizeof cell.value);
        size_t known = seen.count;
        codes[i] = hg_dictionary_add(ctx, &seen, key, sizeof key);
        if (!hg_ok(ctx) ||
            (seen.count > known && !hg_buffer_append(ctx, &first_rows, &row, sizeof row))) {
            return false;
        }
        if (small) {
            recent[slot].level_plus_1 = codes[i] + 1;
            recent[slot].style = cell.style;
        }
    }
    *out = (hg_levels){seen.count, hg_buffer_keep(ctx, &first_rows, arena), codes};
    return codes && out->first_rows;
}
