"""Each figure draws on the axes that it is given, and returns them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

COLOURS = "#1f5c99", "#8fb4d9"
ACCENT = "#c8442c"


def plot_effects(effects: pd.DataFrame, ax: Axes, qtl: pd.DataFrame | None = None) -> Axes:
    """Absolute marker effects along the genome, and any true ones. Both have chromosome, position and effect."""
    lengths = effects.groupby("chromosome", sort=False)["position"].max().astype(float)
    starts = lengths.cumsum() - lengths

    def places(table: pd.DataFrame) -> pd.Series:
        return table["chromosome"].map(starts) + table["position"].astype(float)

    colours = np.take(COLOURS, lengths.index.get_indexer(pd.Index(effects["chromosome"])) % 2)
    ax.scatter(places(effects), effects["effect"].abs(), s=6, c=colours, linewidths=0, rasterized=True)
    if qtl is not None:
        ax.scatter(places(qtl), qtl["effect"].abs(), s=18, c=ACCENT, marker="x", linewidths=0.8, label="True QTL")
    ax.set_xticks(starts + lengths / 2, lengths.index, parse_math=False)
    ax.set(xlabel="Chromosome", ylabel="Absolute effect", xlim=(0, lengths.sum()))
    return _plain(ax)


def plot_group_heritabilities(groups: pd.DataFrame, ax: Axes) -> Axes:
    """`groups` has h2 and h2_sd, in the order of the ranking."""
    ax.bar(np.arange(1, len(groups) + 1), groups["h2"], yerr=groups["h2_sd"], color=COLOURS[0], ecolor=COLOURS[1])
    ax.set(xlabel="Group", ylabel="Heritability")
    return _plain(ax)


def _plain(ax: Axes) -> Axes:
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
