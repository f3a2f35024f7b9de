"""Draws docs/linkage.png from the guide's own SQL: `python -m test.linkage.plot`."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from test.cluster import Cluster
from test.examples import DATABASE
from test.linkage import guide

CHOSEN_CUTOFF = 0.45
CURVES = """
    SELECT cutoff::float8,
           avg(correct::int) FILTER (WHERE strongest)::float8,
           avg(correct::int)::float8,
           count(*) FILTER (WHERE strongest AND correct) / (SELECT count(*) FROM truth)::float8
    FROM generate_series(0.3, 0.8, 0.005) AS cutoff
    JOIN (SELECT *, (crm_id, billing_id) IN (TABLE truth) AS correct FROM candidates) AS c
      ON score >= cutoff
    GROUP BY cutoff ORDER BY cutoff
"""


def draw_panel(axes: Axes, title: str, *deletions: str) -> None:
    with Cluster() as cluster:
        guide.link(cluster, *deletions)
        with cluster.connect(DATABASE) as db:
            cutoff, precision, unfiltered, recall = np.array(db.execute(CURVES).fetchall()).T
    axes.axvline(CHOSEN_CUTOFF, color="0.6", linewidth=1)
    axes.plot(cutoff, precision, color="C0", label="precision")
    axes.plot(cutoff, unfiltered, "--", color="C0", label="precision without the strongest rule")
    axes.plot(cutoff, recall, color="C1", label="recall")
    axes.set(title=title, xlabel="cutoff", xlim=(0.3, 0.8), ylim=(0.6, 1.01))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    figure, (whole, half, both) = plt.subplots(
        1, 3, figsize=(10, 3.6), sharey=True, layout="constrained"
    )
    draw_panel(whole, "FEBRL 4, whole")
    draw_panel(half, "Half of billing removed", guide.HALVE_BILLING)
    draw_panel(both, "Half of each table removed", guide.HALVE_BILLING, guide.HALVE_CRM)
    figure.legend(*whole.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(guide.PAGE.with_suffix(".png"), dpi=100)


if __name__ == "__main__":
    main()
