/* POST /v1/compare */
#include "api/models/describe.h"
#include "api/models/params.h"
#include "api/pictures/pictures.h"
#include "api/registry/registry.h"
#include "api/resources/handlers.h"
#include "api/search/candidates.h"

typedef struct {
    hg_study study;
    hg_candidates candidates;
    const char *save_as;
    bool as_picture;
} comparison;

/* A candidate's trials, and the best of them. */
typedef struct {
    const hg_trial *trials;
    size_t count;
    const hg_trial *best;
} standing;

/* Best first; equals stay in the order given. */
static standing *rank(hg_call *call, const comparison *work) {
    const hg_plan *plan = &work->study.plan;
    standing *table = HG_NEW(&call->ctx, &call->arena, standing, work->candidates.count);
    const hg_trial *trials = work->study.trials;
    for (size_t i = 0; table && i < work->candidates.count; i++) {
        size_t count = (size_t)hg_grid_size(&work->candidates.grids[i]);
        standing entry = {trials, count, hg_trials_best(plan, trials, count)};
        size_t place = i;
        for (; place > 0 && hg_trial_beats(plan, entry.best, table[place - 1].best); place--) {
            table[place] = table[place - 1];
        }
        table[place] = entry;
        trials += count;
    }
    return table;
}

static void add_results(hg_call *call, cJSON *reply, const comparison *work,
                        const standing *table) {
    const hg_ctx *ctx = &call->ctx;
    const hg_plan *plan = &work->study.plan;
    cJSON *results = hg_json_array(ctx, reply, "results");
    for (size_t i = 0; i < work->candidates.count; i++) {
        const hg_trial *trial = table[i].best;
        cJSON *result = hg_json_object(ctx, results, NULL);
        hg_json_text(ctx, result, "algorithm", trial->params.algorithm->name);
        hg_study_add_result(call, result, &work->study, trial);
        hg_json_boolean(ctx, result, "within_noise",
                        hg_trial_within_noise(plan, trial, table->best));
        hg_json_number(ctx, result, "fit_seconds", hg_trial_seconds(plan, trial));
        hg_json_params(ctx, result, "options", &trial->params);
    }
    hg_json_texts(ctx, reply, "left_out", work->candidates.left_out, work->candidates.n_left_out);
}

static bool add_winner(hg_call *call, cJSON *reply, const comparison *work,
                       const standing *winner) {
    hg_model *model = hg_study_refit(call, &work->study, winner->best);
    if (!model) {
        return false;
    }
    if (work->save_as) {
        if (!hg_study_note_search(call, &work->study, winner->trials, winner->count, winner->best,
                                  model) ||
            !hg_call_publish(call, work->save_as, model)) {
            return false;
        }
        hg_identify_model(&call->ctx, reply, model);
    }
    if (hg_model_note(model, "test")) {
        hg_json_raw(&call->ctx, reply, "test", hg_model_note(model, "test"));
    }
    return true;
}

static void run_comparison(hg_call *call) {
    comparison *work = call->work;
    hg_study *study = &work->study;
    bool refits = work->save_as || study->plan.test.count > 0;
    const standing *table = hg_study_run(call, study, refits) ? rank(call, work) : NULL;
    if (!table) {
        return;
    }
    hg_winner_warn(&call->ctx, &study->plan, table->best, &study->baseline);
    cJSON *reply = hg_json_root(&call->ctx, &call->arena);
    hg_study_add_design(call, reply, study);
    hg_study_add_baseline(call, reply, study);
    add_results(call, reply, work, table);
    if (!refits || add_winner(call, reply, work, table)) {
        (work->as_picture ? hg_draw_comparison : hg_reply_json)(call, reply);
    }
}

void hg_handle_compare(hg_call *call) {
    comparison *work = HG_CALL_WORK(call, comparison);
    if (!work || !hg_study_open(call, true, &work->study)) {
        return;
    }
    work->as_picture = hg_call_wants(call, HG_SVG_TYPE);
    work->save_as = hg_arg_text(&call->args, "save_as", NULL);
    if (work->save_as && call->service->read_only) {
        hg_fail_at(&call->ctx, HG_E_READ_ONLY, (hg_place){.option = "save_as"},
                   "This daemon is read-only, so it cannot save the winner. Leave save_as out.");
    }
    hg_candidates *candidates = &work->candidates;
    if ((!work->save_as || hg_check_name(&call->ctx, work->save_as)) &&
        hg_candidates_read(call, candidates) && hg_args_finish(&call->args) &&
        hg_study_plan(call, &candidates->shared, &work->study) &&
        hg_candidates_settle(call, &work->study, candidates)) {
        hg_study_queue(call, &work->study, candidates->grids, candidates->count, run_comparison);
    }
}
