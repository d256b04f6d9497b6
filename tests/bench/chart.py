"""Draws the speed chart: chart.py FIGURES_FOLDER FILE, from what `make bench` last recorded.

The background is clear, and every colour is of middle lightness, to suit light and dark pages.
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator

INK = "#797979"
LOOKS = {
    "hinged": {"label": "hinged", "color": "#e8590c", "marker": "o", "markersize": 7},
    "onedal": {"label": "Intel oneDAL", "color": "#1c8be0", "marker": "s", "markersize": 5.5},
    "sklearn": {"label": "scikit-learn", "color": "#2f9e6e", "marker": "^", "markersize": 6.5},
}
STYLE = {
    "font.size": 10.5, "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "text.color": INK, "xtick.color": INK, "ytick.color": INK, "axes.labelcolor": INK,
    "axes.titlesize": 11.5, "axes.titleweight": "bold", "axes.titlelocation": "left",
    "axes.spines.left": False, "axes.spines.right": False, "axes.spines.top": False,
    "axes.spines.bottom": False, "xtick.major.size": 0, "ytick.major.size": 0,
    "grid.color": INK, "grid.alpha": 0.25,
    # Text stays text, and the same figures give the same file.
    "svg.fonttype": "none", "svg.hashsalt": "speed",
}


def recorded(folder, part):
    """For each workload of a part of bench_svm.py, everyone's figures."""
    path = folder / f"{part}.json"
    jobs = json.loads(path.read_text()) if path.exists() else {}
    return {job.split()[0]: figures for job, figures in jobs.items()}


def mark_as_time(axis):
    axis.set_major_formatter(lambda time, _: f"{time:g} s" if time >= 1 else f"{time * 1e3:g} ms")
    axis.set_minor_locator(NullLocator())
    axis.grid(True)


def draw_workloads(axes, workloads, step):
    """A line for each workload with everyone's time on it, and the speed-up at its end."""
    for line, figures in enumerate(workloads.values()):
        times = {who: figures[who][step] for who in LOOKS}
        axes.plot([min(times.values()), max(times.values())], [line, line], color=INK, alpha=0.4)
        for who, time in times.items():
            axes.plot(time, line, **LOOKS[who])
        ratio = min(times["sklearn"], times["onedal"]) / times["hinged"]
        axes.annotate(f"{ratio:.{0 if ratio >= 10 else 1}f}×", (times["hinged"], line), (0, 7),
                      textcoords="offset points", ha="center", weight="bold",
                      color=LOOKS["hinged"]["color"])
    axes.set(title=step.capitalize(), xscale="log", xmargin=0.1, ylim=(len(workloads) - 0.6, -0.7))
    axes.set_yticks(range(len(workloads)), workloads if step == "fit" else [""] * len(workloads))
    mark_as_time(axes.xaxis)


def draw_growth(axes, parts):
    """Where two parts have timed the same fit, the later in `parts` is drawn."""
    times = {who: {} for who in LOOKS}
    for part in parts:
        for name, figures in part.items():
            if synth := re.fullmatch(r"synth(\d+)k", name):
                for who, each in figures.items():
                    times[who][int(synth[1])] = each["fit"]
    for who, look in LOOKS.items():
        axes.loglog(*zip(*sorted(times[who].items())), **look)
    sizes = sorted(times["hinged"])[::2]
    axes.set_xticks(sizes, [f"{size}k" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_title("Fit, by rows of synth")
    mark_as_time(axes.yaxis)


def main(folder, path):
    workloads, large, growth = (recorded(folder, part) for part in ("workloads", "large", "growth"))
    if not workloads or not growth:
        sys.exit(f"{folder} lacks figures. First run: make bench BENCH=svm:workloads,large,growth")
    plt.rcParams.update(STYLE)
    figure, (fit, predict, by_rows) = plt.subplots(1, 3, figsize=(9.6, 3.6))
    draw_workloads(fit, workloads, "fit")
    draw_workloads(predict, workloads, "predict")
    draw_growth(by_rows, [growth, large, workloads])
    figure.legend(handles=by_rows.lines, loc="lower left", ncol=3, frameon=False)
    figure.text(0.985, 0.045, "Log scales. × is the speed-up over the faster peer.", ha="right")
    figure.tight_layout(rect=(0, 0.08, 1, 1), w_pad=1.2)
    no_metadata = dict.fromkeys(["Date", "Creator", "Type", "Format"])
    figure.savefig(path, transparent=True, metadata=no_metadata)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
