/* The candidates of a comparison, with their spread, against the baseline. */
#include "api/pictures/caption.h"
#include "api/pictures/estimates.h"
#include "api/pictures/pictures.h"

enum { WIDTH = 800, ROW_HEIGHT = 30, NAME_ROOM = 280, FIGURES_WIDTH = 185 };

/* The algorithm, and the options that set it apart from other candidates with the same one. */
static const char *name_candidate(const hg_svg *svg, const cJSON *results, const cJSON *result) {
    const cJSON *algorithm = hg_member(result, "algorithm");
    const char *name = hg_caption_value(svg, algorithm);
    const cJSON *option;
    cJSON_ArrayForEach(option, hg_member(result, "options")) {
        bool differs = false;
        for (const cJSON *other = results->child; other && !differs; other = other->next) {
            differs = cJSON_Compare(algorithm, hg_member(other, "algorithm"), true) &&
                      !cJSON_Compare(option, hg_member(hg_member(other, "options"), option->string),
                                     true);
        }
        if (differs) {
            name = hg_caption_add(svg, name, option->string, hg_caption_value(svg, option));
        }
    }
    return name;
}

static void draw_candidate(hg_svg *svg, const hg_chart *chart, const cJSON *result, size_t rank) {
    double mean = hg_drawable(hg_member(result, "mean"));
    double std = hg_drawable(hg_member(result, "std"));
    double seconds = hg_drawable(hg_member(result, "fit_seconds"));
    double y = hg_chart_y(chart, (double)rank);
    hg_pen pen = {chart->left + chart->width + 12, y, .style = rank == 0 ? HG_STRONG : HG_PLAIN};
    if (isnan(mean + std)) {
        hg_svg_text(svg, pen, "failed");
        return;
    }
    hg_svg_estimate(svg, hg_standing_of(rank == 0, cJSON_IsTrue(hg_member(result, "within_noise"))),
                    hg_chart_x(chart, mean - std), y, hg_chart_x(chart, mean + std), y,
                    chart->y.bands[rank]);
    hg_svg_text(svg, pen, hg_svg_format(svg, "%.3f ± %.3f", mean, std));
    hg_svg_text(svg, (hg_pen){WIDTH - HG_PICTURE_MARGIN, y, HG_END, .style = HG_MUTED},
                seconds < 0.9995
                    ? hg_svg_format(svg, seconds < 0.01 ? "%.2g ms" : "%.0f ms", 1000 * seconds)
                    : hg_svg_format(svg, "%.1f s", seconds));
}

void hg_draw_comparison(hg_call *call, cJSON *reply) {
    HG_SCRATCH_SVG(svg, call, WIDTH);
    /* A reply holds its numbers as text until it is parsed. */
    HG_SCRATCH_BUFFER(text);
    const cJSON *comparison = hg_json_print(svg.ctx, reply, &text)
                                  ? hg_json_parse(svg.ctx, svg.arena, text.data, text.size, "reply")
                                  : NULL;
    const cJSON *results = hg_member(comparison, "results");
    const char **names =
        HG_NEW(svg.ctx, svg.arena, const char *, (size_t)cJSON_GetArraySize(results));
    if (!names || !results) {
        return;
    }
    double baseline = hg_drawable(hg_member(comparison, "baseline"));
    double low = baseline;
    double high = baseline;
    size_t count = 0;
    for (const cJSON *result = results->child; result; result = result->next) {
        double mean = hg_drawable(hg_member(result, "mean"));
        low = fmin(low, mean - hg_drawable(hg_member(result, "std")));
        high = fmax(high, mean + hg_drawable(hg_member(result, "std")));
        names[count++] = name_candidate(&svg, results, result);
    }
    const char *scoring = hg_caption_value(&svg, hg_member(comparison, "scoring"));
    double top = hg_svg_heading(&svg, hg_svg_format(&svg, "Candidates by %s", scoring),
                                "Each on the same folds, the best first") +
                 14;
    hg_chart chart = {hg_number_scale(scoring, low, high),
                      hg_falling_band_scale(NULL, names, count),
                      HG_PICTURE_MARGIN,
                      top,
                      WIDTH - 2 * HG_PICTURE_MARGIN - FIGURES_WIDTH,
                      ROW_HEIGHT * (double)count};
    hg_chart_indent(&svg, &chart, NAME_ROOM);
    hg_chart_grid(&svg, &chart);
    if (!isnan(baseline)) {
        double x = hg_chart_x(&chart, baseline);
        hg_svg_guide(&svg, x, top, x, top + chart.height);
        hg_svg_text(&svg, (hg_pen){x, top - 10, HG_MIDDLE, .style = HG_MUTED}, "baseline");
    }
    hg_svg_text(&svg, (hg_pen){WIDTH - HG_PICTURE_MARGIN, top - 10, HG_END, .style = HG_MUTED},
                "one fit");
    size_t rank = 0;
    for (const cJSON *result = results->child; result; result = result->next) {
        draw_candidate(&svg, &chart, result, rank++);
    }
    double y = hg_chart_axes(&svg, &chart, HG_PICTURE_MARGIN);
    double x = HG_PICTURE_MARGIN;
    for (hg_standing standing = 0; standing < HG_STANDINGS; standing++) {
        x = hg_svg_standing_key(&svg, standing, x, y + 4);
    }
    hg_reply_svg(call, &svg,
                 hg_svg_paragraph(&svg, y + 20, hg_caption_folds(&svg, comparison, true)));
}
