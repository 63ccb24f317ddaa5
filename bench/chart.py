"""chart.py IMAGE TITLE BARS: draws the times of Hearth and its peers. Runs in the peers' environment."""

import json
import sys

from matplotlib import rcParams
from matplotlib.figure import Figure


def main() -> None:
    image, title, bars_json = sys.argv[1:]
    bars = sorted(json.loads(bars_json), key=lambda bar: -bar["seconds"])
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(8, 0.7 + 0.36 * len(bars)), layout="constrained")
    axes = figure.subplots()
    colours = ["#d9531e" if bar["name"].lower().startswith("hearth") else "#9aa3ad" for bar in bars]
    drawn = axes.barh([bar["name"] for bar in bars], [bar["seconds"] for bar in bars], color=colours)
    axes.bar_label(drawn, [f"{bar['seconds']:.2f} s, {bar['note']}" for bar in bars], padding=5)
    axes.set(xticks=[], xlim=(0, 1.6 * bars[0]["seconds"]), frame_on=False)
    axes.tick_params(length=0)
    figure.suptitle(title, fontsize=11)
    figure.savefig(image, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
