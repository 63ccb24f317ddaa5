"""sparse_chart.py IMAGE POINTS: draws what sparse_lengths.py measured. Runs in the peers' environment."""

import json
import sys

from matplotlib import rcParams
from matplotlib.figure import Figure

COLOURS = {"llama.cpp": "#9aa3ad", "Hearth, dense": "#e9a07c", "Hearth, sparse": "#d9531e"}


def main() -> None:
    image, points = sys.argv[1], json.loads(sys.argv[2])
    tokens = [point["tokens"] for point in points]
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    times, densities = figure.subplots(1, 2)
    for name, colour in COLOURS.items():
        if any(seconds := [point["seconds"][name] for point in points]):
            times.loglog(tokens, seconds, "o-", color=colour, label=name)
    times.set(title="Seconds to the first token")
    times.yaxis.set_major_formatter("{x:g}")
    times.legend(frameon=False)
    densities.semilogx(tokens, [point["density"] for point in points], "o-", color=COLOURS["Hearth, sparse"])
    densities.set(title="Share of attention computed", ylim=(0, 1.05))
    for axes in (times, densities):
        axes.set_xticks(tokens, [f"{count:,}" for count in tokens])
        axes.set_xticks([], minor=True)
        axes.set_xlabel("Tokens in the prompt")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(image, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
