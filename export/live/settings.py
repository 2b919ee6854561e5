"""The settings of the `live` recipe. This module loads without the training libraries."""

from typing import Any

from export.settings import Settings

LIVE = Settings(
    target="category",
    selection="none",
    # An attack must show on any port; `outcome` and `opening` say what `flag` and `urgent` would, and the last is 0.
    exclude=("service", "flag", "urgent", "dst_host_srv_diff_host_rate"),
    test_share=0.1,
    validation_share=0.05,
    dropout=(0.05,),
    epochs=30,
    patience=30,
    batch_size=1024,
    meta_share=0.15,
    meta_trees=12,
    meta_depth=5,
    meta_leaf=50,
)
#: The features already sum up many connections, so an incident needs few flagged rows.
DESCRIPTION: dict[str, Any] = {"threshold": 0.8, "evidence": 2.5}
