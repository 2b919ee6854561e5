import numpy as np
import pytest

from export.live.columns import named
from export.live.harvest import harvest_all, to_table, varied_sample
from export.live.labels import SHOWS
from export.live.manifest import LABELS, read_manifests
from export.live.stock import read_stock, write_stock
from export.live.variations import vary, with_variations
from sensor.errors import InputError
from sensor.flows.catalogue import FEATURES
from sensor.flows.terms import SERVED


@pytest.fixture(scope="module")
def harvests(manifest):
    return {each.capture.origin: each for each in harvest_all(read_manifests([manifest]), 0)}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Our captures\n\n" + text.replace(",", ";") + ";;;\n",
        lambda text: text.replace(",", ", ").replace("path, origin_repo", "Path, Origin Repo").replace("yes", "Yes"),
    ],
)
def test_a_manifest_as_people_save_it_reads_the_same(manifest, save):
    saved = manifest.with_name("saved.csv")
    saved.write_text(save(manifest.read_text()), newline="")
    assert read_manifests([saved]) == read_manifests([manifest])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,kind\n", "needs a header"),
        ("path,label\n", "lists no capture"),
        ("path,label\ngone.pcap,normal\n", "line 2: there is no file"),
        ("path,label\ndos1.pcap,ddos\n", "line 2: the label 'ddos'"),
        ("path,label\n\ndos1.pcap,dos\n", "line 3: an attack needs"),
        ("path,label,victim_ips\ndos1.pcap,dos,web1\n", "line 2: 'web1' does not appear"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_line(manifest, text, cause):
    manifest.with_name("bad.csv").write_text(text)
    with pytest.raises(InputError, match=f"bad.csv: .*{cause}"):
        read_manifests([manifest.with_name("bad.csv")])


def test_unscored_captures_are_skipped_and_unlicensed_ones_are_not_learned_from(manifest):
    path = manifest.with_name("some.csv")
    path.write_text("path,label,licence,scored\nnormal1.pcap,normal,none stated,yes\nnormal2.pcap,normal,MIT,no\n")
    assert [(each.path.name, each.may_train) for each in read_manifests([path])] == [("normal1.pcap", False)]


def test_a_scans_first_probes_are_normal_the_next_few_left_out_and_the_rest_the_attack(harvests):
    row, labels = named(harvests["probe1"].rows), harvests["probe1"].labels
    assert np.round(row.ports_dead[(labels == 0) & (row.outcome != SERVED)]).max() in (8, 9)
    assert 12 <= row.ports_dead[labels == 1].min() < 13.1


def test_a_bystander_in_a_forged_flood_is_normal(harvests):
    row, labels = named(harvests["dos1"].rows), harvests["dos1"].labels
    is_bystander = row.outcome == SERVED
    assert row.target_waste[is_bystander].max() > 1000
    assert (set(labels[is_bystander]), set(labels[row.target_waste > 1000])) == ({0}, {0, LABELS.index("dos")})


def test_sampling_keeps_rare_shapes():
    rows = np.zeros((5000, len(FEATURES)), np.float32)
    named(rows).visits[:10] = 2.0 ** np.arange(1, 11)
    assert set(range(10)) <= set(varied_sample(rows, 20, np.random.default_rng(0)).tolist())


def test_variations_are_sound_rows_in_their_originals_groups(harvests):
    table = to_table(list(harvests.values()))
    both = with_variations(table, 0)
    assert len(both) == 3 * len(table)
    assert np.array_equal(both.rows, with_variations(table, 0).rows)
    assert set(zip(both.groups, both.labels, strict=True)) == set(zip(table.groups, table.labels, strict=True))


def test_a_varied_attack_still_shows():
    table = to_table(read_stock())
    varied = vary(table.rows, table.labels, np.random.default_rng(0))
    assert np.isfinite(varied).all()
    assert varied.min() >= 0
    assert (varied != table.rows).any(axis=1).mean() > 0.8
    for name, shows in SHOWS.items():
        assert shows(named(varied))[table.labels == LABELS.index(name)].mean() > 0.85


def test_the_stock_keeps_rows_to_two_significant_digits(harvests, tmp_path):
    write_stock(list(harvests.values()), tmp_path / "stock.npz")
    for kept, original in zip(read_stock(tmp_path / "stock.npz"), harvests.values(), strict=True):
        assert kept.rows == pytest.approx(original.rows, rel=0.004)
        assert (kept.capture.technique, kept.labels.tolist()) == (original.capture.technique, original.labels.tolist())
