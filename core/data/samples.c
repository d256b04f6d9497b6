#include "core/data/samples.h"

#include "core/data/columns.h"
#include "core/data/frame.h"
#include "core/data/infer.h"
#include "core/data/roles.h"

typedef struct {
    const hg_ctx *ctx;
    hg_arena *arena;
    const hg_table *table;
    const hg_choices *choices;
    hg_role_columns roles;
    hg_rows rows; /* those that are left so far */
    hg_samples *out;
} sampling;

static const char *option_for(hg_role role) {
    return role == HG_ROLE_LABELS ? "target" : hg_role_name(role);
}

static bool is_given(const sampling *job, hg_role role) {
    return job->choices->sources[role].list || job->roles.of[role] >= 0;
}

static hg_column column_for(const sampling *job, hg_role role) {
    const hg_table *list = job->choices->sources[role].list;
    return list ? (hg_column){list, 0} : (hg_column){job->table, (size_t)job->roles.of[role]};
}

bool hg_check_has_rows(const hg_ctx *ctx, const hg_table *table) {
    return table->cells.rows > 0 ||
           hg_fail(ctx, HG_E_INVALID_DATA, "The data has %s. Send a row for each sample.%s",
                   table->header > HG_HEADER_ABSENT ? "a header but no rows" : "no rows",
                   table->hint);
}

bool hg_check_list_length(const hg_ctx *ctx, const hg_table *table, hg_role role,
                          const hg_table *list) {
    static const hg_code codes[HG_ROLES] = {HG_E_INVALID_LABELS, HG_E_INVALID_WEIGHTS,
                                            HG_E_INVALID_FOLDS, HG_E_INVALID_FOLDS};
    const hg_matrix *cells = &table->cells;
    return list->cells.rows == cells->rows ||
           hg_fail_at(ctx, codes[role], (hg_place){.option = hg_role_name(role)},
                      "%s has %zu value%s, but the data has %zu row%s. Give one for each row.%s",
                      hg_role_name(role), list->cells.rows, hg_plural(list->cells.rows),
                      cells->rows, hg_plural(cells->rows),
                      cells->rows == 1 && cells->cols == list->cells.rows
                          ? " A flat X is one row: write one feature as [[1], [2], [3]]."
                          : "");
}

static bool find_roles(sampling *job, hg_finder *finder) {
    if (!hg_check_has_rows(job->ctx, job->table)) {
        return false;
    }
    for (hg_role role = 0; role < HG_ROLES; role++) {
        hg_source source = job->choices->sources[role];
        if (source.list && !hg_check_list_length(job->ctx, job->table, role, source.list)) {
            return false;
        }
        if (source.list || !source.column) {
            continue;
        }
        job->roles.of[role] = hg_find_column(finder, option_for(role), source.column);
        if (role > HG_ROLE_LABELS && hg_ok(job->ctx) &&
            job->roles.of[role] == job->roles.of[HG_ROLE_LABELS]) {
            hg_fail_at(job->ctx, HG_E_INVALID_OPTION, (hg_place){.option = option_for(role)},
                       "%s and target name the same column. Give each its own.", option_for(role));
        }
    }
    return hg_ok(job->ctx);
}

/* The last column that has no role and is not dropped. */
static int32_t last_free_column(const sampling *job, hg_finder *finder) {
    HG_SCRATCH(scratch);
    const hg_table *table = job->table;
    bool *dropped = HG_NEW(job->ctx, &scratch, bool, table->cells.cols);
    for (size_t i = 0; dropped && i < job->choices->drop.count; i++) {
        int32_t column = hg_find_column(finder, "drop", job->choices->drop.items[i]);
        if (column >= 0) {
            dropped[column] = true;
        }
    }
    int32_t column = (int32_t)(table->cells.cols - table->blank_columns) - 1;
    while (dropped && column >= 0 &&
           (dropped[column] || hg_has_role(&job->roles, (size_t)column))) {
        column--;
    }
    return column;
}

static bool labels_come_last(const hg_table *table) {
    return table->origin == HG_FROM_TEXT || table->origin == HG_FROM_ARRAY;
}

static bool refuse_no_labels(const sampling *job, const char *expected) {
    return hg_fail_at(
        job->ctx, expected ? HG_E_MISSING_COLUMN : HG_E_INVALID_LABELS,
        (hg_place){.column = expected, .option = labels_come_last(job->table) ? "target" : "y"},
        "The data has no labels%s%s. Send them as y, or name their column with target.%s",
        expected ? ", which at fit were in the column " : "", expected ? HG_QUOTE(expected) : "",
        job->table->hint);
}

static void warn_of_likelier_target(const sampling *job) {
    static const char *const usual[] = {"label", "labels", "target", "class", NULL};
    const char *const *names = job->table->names;
    const char *taken = names[job->roles.of[HG_ROLE_LABELS]];
    for (size_t column = 0; column < job->table->cells.cols; column++) {
        if (hg_is_one_of(hg_span_of(names[column]), usual) &&
            !hg_is_one_of(hg_span_of(taken), usual)) {
            hg_warn(job->ctx, "target_assumed",
                    "The labels were taken from the last column, %s. If they are in %s, send "
                    "target=%s.",
                    HG_QUOTE(taken), HG_QUOTE(names[column]), names[column]);
            return;
        }
    }
}

static bool default_target(sampling *job, hg_finder *finder) {
    if (labels_come_last(job->table)) {
        job->roles.of[HG_ROLE_LABELS] = last_free_column(job, finder);
    }
    if (!is_given(job, HG_ROLE_LABELS)) {
        return refuse_no_labels(job, NULL);
    }
    if (job->table->names) {
        warn_of_likelier_target(job);
    }
    return hg_ok(job->ctx);
}

static bool is_feature(const hg_schema *schema, hg_finder *finder, int32_t column) {
    for (size_t i = 0; schema->named && i < schema->n_features; i++) {
        if (hg_find_name(finder, schema->features[i].name) == column) {
            return true;
        }
    }
    return false;
}

static bool target_as_at_fit(sampling *job, hg_finder *finder, const hg_schema *schema) {
    const hg_table *table = job->table;
    size_t width = table->cells.cols - table->blank_columns;
    int32_t column = HG_NO_COLUMN;
    bool by_name = schema->named && table->names && table->header != HG_HEADER_COUNTING;
    if (schema->target && by_name) {
        column = hg_find_name(finder, schema->target);
    } else if (schema->target && width == schema->table_width) {
        column = (int32_t)schema->target_column;
    } else if (labels_come_last(table) && width > hg_schema_inputs(schema)) {
        column = last_free_column(job, finder);
        column = is_feature(schema, finder, column) ? HG_NO_COLUMN : column;
    }
    if (column == HG_SEVERAL_COLUMNS) {
        return hg_fail_repeated_name(job->ctx, schema->target, NULL);
    }
    job->roles.of[HG_ROLE_LABELS] = column;
    return column >= 0 || refuse_no_labels(job, by_name ? schema->target : NULL);
}

/* Starts with every row that weighs something. */
static bool read_weights(sampling *job, uint32_t *places, double **weights) {
    size_t sent = job->table->cells.rows;
    bool given = is_given(job, HG_ROLE_WEIGHTS);
    double *all = given ? hg_read_weights(job->ctx, job->arena, column_for(job, HG_ROLE_WEIGHTS))
                        : HG_NEW_RAW(job->ctx, job->arena, double, sent);
    size_t count = 0;
    for (size_t row = 0; all && row < sent; row++) {
        places[count] = (uint32_t)row;
        all[count] = given ? all[row] : 1;
        count += all[count] > 0;
    }
    job->rows = (hg_rows){count < sent ? places : NULL, count};
    *weights = all;
    return all != NULL;
}

static bool keep_labelled(sampling *job, int32_t *y, uint32_t *places, double *weights) {
    hg_column labels = column_for(job, HG_ROLE_LABELS);
    size_t count = 0;
    size_t first_without = 0;
    for (size_t i = 0; i < job->rows.count; i++) {
        if (y[i] >= 0) {
            y[count] = y[i];
            weights[count] = weights[i];
            places[count++] = places[i];
        } else if (count == i) {
            first_without = hg_table_line(labels.table, places[i]);
        }
    }
    hg_spelling spare;
    const char *name = hg_table_name(labels.table, labels.index, &spare);
    if (count == 0) {
        return hg_fail_at(job->ctx, HG_E_INVALID_LABELS, (hg_place){.column = name},
                          "No row has a label in %s. Fill it in, or name another column with "
                          "target.%s",
                          HG_QUOTE(name), job->table->hint);
    }
    size_t without = job->rows.count - count;
    if (without) {
        hg_warn(job->ctx, "unlabelled_rows",
                "Left out %zu row%s with no label in %s, starting with row %zu.", without,
                hg_plural(without), HG_QUOTE(name), first_without);
        job->rows = (hg_rows){places, count};
    }
    return true;
}

/* With `known` NULL, the classes are those that the rows have. */
static bool read_roles(sampling *job, const hg_classes *known) {
    const hg_ctx *ctx = job->ctx;
    hg_samples *out = job->out;
    *out = (hg_samples){.rows_sent = job->table->cells.rows};
    uint32_t *places = HG_NEW_RAW(ctx, job->arena, uint32_t, out->rows_sent);
    double *weights;
    if (!places || !read_weights(job, places, &weights)) {
        return false;
    }
    hg_column labels = column_for(job, HG_ROLE_LABELS);
    int32_t *y = known ? hg_read_known_labels(ctx, job->arena, labels, job->rows, known)
                       : hg_read_labels(ctx, job->arena, labels, job->rows, &out->classes);
    if (!y || !keep_labelled(job, y, places, weights)) {
        return false;
    }
    out->y = y;
    out->weights = weights;
    out->rows = places;
    if (is_given(job, HG_ROLE_FOLDS)) {
        out->folds = hg_read_split(ctx, job->arena, column_for(job, HG_ROLE_FOLDS), job->rows,
                                   HG_ROLE_FOLDS, &out->n_folds);
    }
    if (is_given(job, HG_ROLE_GROUPS)) {
        out->groups = hg_read_split(ctx, job->arena, column_for(job, HG_ROLE_GROUPS), job->rows,
                                    HG_ROLE_GROUPS, &out->n_groups);
    }
    return hg_ok(ctx);
}

static bool refuse_one_class(const sampling *job) {
    hg_column labels = column_for(job, HG_ROLE_LABELS);
    hg_spelling spare;
    const char *name = hg_table_name(labels.table, labels.index, &spare);
    return hg_fail_at(job->ctx, HG_E_INVALID_LABELS, (hg_place){.column = name},
                      "There is only one class, %s, in %s%s, and a classifier needs two or more. "
                      "Add rows of another class, or name the right column with target.%s",
                      HG_QUOTE(job->out->classes.text[0]), HG_QUOTE(name),
                      is_given(job, HG_ROLE_WEIGHTS) ? " among rows that weigh more than 0" : "",
                      job->table->hint);
}

static bool infer_frame(const sampling *job) {
    HG_SCRATCH(scratch);
    hg_table table = *job->table;
    const hg_matrix *sent = &job->table->cells;
    bool densify = job->choices->categorical.count ||
                   !hg_worth_sparse(sent->rows, sent->cols, hg_matrix_stored(sent));
    hg_survey survey;
    if ((densify && !hg_matrix_to_dense(job->ctx, job->arena, sent, &table.cells)) ||
        !hg_survey_table(job->ctx, &scratch, &table, job->rows, &survey) ||
        !hg_infer_schema(job->ctx, job->arena, &survey, job->choices, &job->roles,
                         &job->out->schema)) {
        return false;
    }
    job->out->schema.sparse_input = hg_is_sparse(sent);
    return hg_frame_at_fit(job->ctx, job->arena, &survey, &job->out->schema, &job->out->frame);
}

bool hg_samples_infer(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                      const hg_choices *choices, hg_samples *out) {
    HG_SCRATCH_FINDER(finder, ctx, table);
    sampling job = {ctx, arena, table, choices, HG_NO_ROLES, .out = out};
    return find_roles(&job, &finder) &&
           (is_given(&job, HG_ROLE_LABELS) || default_target(&job, &finder)) &&
           read_roles(&job, NULL) && infer_frame(&job) &&
           (out->classes.count > 1 || refuse_one_class(&job));
}

bool hg_samples_match(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                      const hg_choices *choices, const hg_schema *schema, const hg_classes *classes,
                      hg_samples *out) {
    HG_SCRATCH_FINDER(finder, ctx, table);
    sampling job = {ctx, arena, table, choices, HG_NO_ROLES, .out = out};
    if (!find_roles(&job, &finder) ||
        !(is_given(&job, HG_ROLE_LABELS) || target_as_at_fit(&job, &finder, schema)) ||
        !read_roles(&job, classes)) {
        return false;
    }
    out->schema = *schema;
    out->classes = *classes;
    return hg_frame_for_model(ctx, arena, table, job.rows, schema, &job.roles, &out->frame);
}

bool hg_samples_unlabelled(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                           const hg_choices *choices, hg_samples *out) {
    HG_SCRATCH_FINDER(finder, ctx, table);
    sampling job = {ctx, arena, table, choices, HG_NO_ROLES, {NULL, table->cells.rows}, out};
    *out = (hg_samples){.rows_sent = table->cells.rows};
    return find_roles(&job, &finder) && infer_frame(&job);
}
