from pathlib import Path

from sensor.flows.catalogue import FEATURES, KDD_FEATURES
from tests.traffic import flows, udp


def test_flows_gives_the_ends_then_kdds_28_features_then_ours():
    assert list(flows([(0, udp())])[0]) == ["ts", "src_ip", "src_port", "dst_ip", "dst_port", *FEATURES]
    assert len(KDD_FEATURES) == 28


def test_the_reference_lists_every_feature_as_the_catalogue_defines_it():
    lines = (Path(__file__).parents[2] / "docs/features.md").read_text().splitlines()
    expected = [f"| `{each.name}` | {each.unit} | {each.group} | {each.meaning} |" for each in FEATURES.values()]
    assert [line for line in expected if line not in lines] == []
