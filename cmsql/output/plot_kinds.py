"""The kinds of plot, which must be known without importing Altair."""

from typing import Literal, get_args

PlotKind = Literal["measures", "roc", "pr", "confusion", "segments"]
PLOT_KINDS: tuple[PlotKind, ...] = get_args(PlotKind)
