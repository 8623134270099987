"""The small figures. Each module named here has a `FIGURE`; its name is its key in URLs."""

FIGURE_NAMES = (
    "threshold_hunt",
    "threshold_race",
    "soft_margin",
    "version_space",
    "kernel_bump",
    "sum_of_bumps",
    "dual_box",
    "three_costs",
    "new_point",
    "bound_curves",
    "evidence_line",
    "evidence_plane",
    "balance",
    "hint_loss",
    "hint_objective",
    "far_confidence",
    "gain_over_seeds",
)  # fmt: skip
