"""Who moved between two fits."""

from typing import Any

import pandas as pd

from breedcast.model.trait import NO_CHANGES


def changes_between(before: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """Of those in both tables of breeding values. The largest moves come first."""
    both = now.merge(before.set_index("id").add_prefix("previous_"), left_on="id", right_index=True)
    change = both["gebv"] - both["previous_gebv"]
    both = both.assign(
        change=change,
        change_in_sds=((change - change.mean()) / both["previous_sd"].where(both["previous_sd"] > 0)).fillna(0),
        new_records=both["records"] - both["previous_records"],
    )
    both = both[NO_CHANGES.columns].astype(NO_CHANGES.dtypes)
    return both.sort_values("change_in_sds", key=abs, ascending=False, kind="stable", ignore_index=True)


def summarise_changes(changes: pd.DataFrame, before: int, now: int) -> dict[str, Any]:
    """`before` and `now` are how many individuals each fit has."""
    varies = changes[["gebv", "previous_gebv"]].nunique().min() > 1
    return {
        "in_both": len(changes),
        "new": now - len(changes),
        "gone": before - len(changes),
        "correlation": changes["gebv"].corr(changes["previous_gebv"]) if varies else None,
        "mean_change": changes["change"].mean() if len(changes) else None,
        "beyond_2_sds": int((changes["change_in_sds"].abs() > 2).sum()),
    }
