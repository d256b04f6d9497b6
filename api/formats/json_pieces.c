#include "api/formats/json_pieces.h"

#include "core/base/parallel.h"

enum { PIECE_BYTES = 64 << 10, MOST_PIECES = 64, FEWEST_CELLS = 32 << 10 };

typedef struct {
    hg_span text;
    size_t brackets;
    size_t first_cell;
    size_t rows;      /* that were read */
    const char *rest; /* what follows them */
} piece;

typedef struct {
    const hg_scanner *scanner;
    const hg_builder *builder;
    size_t cols;
    piece pieces[MOST_PIECES];
} division;

static void count_brackets(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)ctx;
    (void)worker;
    piece *own = &((division *)arg)->pieces[index];
    const char *end = own->text.start + own->text.length;
    size_t count = 0;
    for (const char *at = own->text.start; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        count++;
    }
    own->brackets = count;
}

static void read_piece(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)ctx;
    (void)worker;
    division *job = arg;
    piece own = job->pieces[index];
    hg_scanner scanner = {.at = memchr(own.text.start, '[', own.text.length),
                          .end = job->scanner->end};
    double *values = (double *)(void *)job->builder->values.data;
    for (size_t cell = own.first_cell;
         own.rows < own.brackets && cell + job->cols <= job->builder->room; cell += job->cols) {
        if (!hg_scan_plain_row(&scanner, values + cell, job->cols) ||
            hg_scan_peek(&scanner) != ',') {
            break;
        }
        scanner.at++;
        if (hg_scan_peek(&scanner) != '[') {
            break;
        }
        own.rows++;
        own.rest = scanner.at;
    }
    job->pieces[index] = own;
}

bool hg_scan_pieces(hg_scanner *scanner, hg_builder *builder, size_t cols, size_t *rows) {
    if (!hg_builder_has_room(builder, FEWEST_CELLS) || hg_scan_peek(scanner) != '[') {
        return true;
    }
    division job = {.scanner = scanner, .builder = builder, .cols = cols};
    size_t left = (size_t)(scanner->end - scanner->at);
    size_t count = hg_min(hg_ceil_div(left, PIECE_BYTES), MOST_PIECES);
    for (size_t i = 0; i < count; i++) {
        size_t offset = i * PIECE_BYTES;
        job.pieces[i].text = (hg_span){scanner->at + offset, hg_min(left - offset, PIECE_BYTES)};
    }
    hg_parallel_for(scanner->ctx, count, count_brackets, &job);
    for (size_t i = 0, cell = builder->count; i < count; i++) {
        job.pieces[i].first_cell = cell;
        cell += job.pieces[i].brackets * cols;
    }
    bool whole = hg_parallel_for(scanner->ctx, count, read_piece, &job);
    for (const piece *each = job.pieces; whole && each < job.pieces + count; each++) {
        hg_builder_count_exact(builder, each->rows * cols);
        *rows += each->rows;
        scanner->at = each->rows ? each->rest : scanner->at;
        whole = each->rows == each->brackets;
    }
    return whole;
}
