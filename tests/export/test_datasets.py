"""Files as people save them give the same rows, or a message that names the cause."""

import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

from export.datasets.columns import read_features
from export.datasets.loading import load_table
from export.datasets.schemas import CIC, KDD, NETFLOW, UNSW
from export.datasets.sheets import read_sheet
from export.settings import Settings
from sensor.errors import InputError
from sensor.flows.catalogue import FEATURES
from tests.export.samples import kdd_frame

FRAME = kdd_frame(30)
PLAIN = FRAME.to_csv(index=False)
HEADER, BODY = PLAIN.split("\n", 1)
WHOLE = FRAME.round().convert_dtypes()
ARFF = "% KDD\n@relation x\n" + "".join(f"@attribute '{name}' real\n" for name in FRAME) + "\n@DATA\n" + BODY


@pytest.fixture
def load(tmp_path):
    def load(content, name="rows.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table([tmp_path / name], Settings(**{"target": "attack", **settings}))

    return load


def labels_of(table):
    return [table.classes[label] for label in table.labels]


def assert_is_frame(table):
    assert table.features == KDD.features
    assert labels_of(table) == FRAME["label"].tolist()
    for column, name in enumerate(table.features):
        if name in table.levels:
            assert [table.levels[name][int(code)] for code in table.rows[:, column]] == FRAME[name].tolist()
        else:
            assert table.rows[:, column] == pytest.approx(FRAME[name].to_numpy())


FORMS = {
    "plain": PLAIN,
    "no header": BODY,
    "difficulty": FRAME.assign(difficulty=range(30)).to_csv(index=False, header=False),
    "row numbers": FRAME.to_csv(),
    "row numbers, no header": FRAME.to_csv(header=False),
    "numbered headings": FRAME.set_axis(range(42), axis=1).to_csv(index=False),
    "spreadsheet headings": "\ufeff" + ",".join(f"Column{n}" for n in range(42)) + "\r\n" + BODY.replace("\n", "\r\n"),
    "bare CR": BODY.replace("\n", "\r"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": PLAIN.replace(",", "\t"),
    "padding": PLAIN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "capitals": PLAIN.upper(),
    "title and empty rows": f"NSL-KDD, part 1\n\n{HEADER}\n\n{BODY}{',' * 41}\n\n",
    "trailing commas": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "joined files": FRAME[:10].to_csv(index=False) + FRAME[10:].to_csv(index=False),
    "other order": FRAME[FRAME.columns[::-1]].to_csv(index=False),
    "renamed label": FRAME.rename(columns={"label": "verdict"}).to_csv(index=False),
    "second label": FRAME.assign(**{"class": (FRAME["label"] != "normal").astype(int)}).to_csv(index=False),
    "arff": ARFF,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_rows(load, form):
    assert_is_frame(load(FORMS[form]))


@pytest.mark.parametrize(("name", "compress"), [("rows.gz", gzip.compress), ("rows.txt.xz", lzma.compress)])
def test_compressed_files_open(load, name, compress):
    assert_is_frame(load(compress(PLAIN.encode()), name))


def test_a_workbook_gives_its_one_sheet_of_data(tmp_path):
    path = tmp_path / "rows.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["NSL-KDD"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Rows", index=False, startrow=2, startcol=1)
    assert_is_frame(load_table([path], Settings(target="attack")))


def with_cell(column, value):
    frame = FRAME.astype(object)
    frame.loc[3, column] = value
    return frame.to_csv(index=False)


BAD = {
    "empty": ("\n", "empty"),
    "header only": (HEADER, "no rows"),
    "foreign": ("a,b\n1,2\n", "known data set"),
    "utf-16": (PLAIN.encode("utf-16"), "not UTF-8"),
    "word for a number": (with_cell("count", "many"), "line 5: `count` is 'many'"),
    "thousands": (with_cell("count", "1,234"), "line 5: `count` is '1,234'"),
    "thousands points": (
        FRAME.assign(count="1.234").to_csv(index=False, sep=";", decimal=","),
        "line 2: `count` is '1.234'",
    ),
    "thousands points among whole numbers": (
        "Export 2.1, by day\n" + WHOLE.assign(count="1.234", host="192.0.2.1").to_csv(index=False, sep=";"),
        "line 3: `count` is '1.234'",
    ),
    "thousands commas among whole numbers": (
        WHOLE.assign(count="1,234").to_csv(index=False, sep="\t"),
        "line 2: `count` is '1,234'",
    ),
    "infinite": (with_cell("count", "inf"), "line 5: `count`"),
    "gap": (with_cell("count", None), "line 5: `count` is empty"),
    "no label in a row": (with_cell("label", None), "line 5: `label` is empty"),
    "cut off": (PLAIN[:-60], "line 31"),
    "long row": (PLAIN + BODY.replace("\n", ",1\n", 1), "line 32 has more cells"),
    "longer row": (PLAIN + BODY.replace("\n", ",1,2,3\n", 1), "line 32"),
    "unclosed quote": (PLAIN + '"0,tcp', "unclosed quote"),
    "coded words": (FRAME.assign(flag=2).to_csv(index=False), "line 2: `flag` is '2': a code"),
    "coded labels": (FRAME.assign(label=np.arange(30) % 5 + 1).to_csv(index=False), "--normal-label"),
    "unlabelled": (FRAME.drop(columns="label").to_csv(index=False), "no label column"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_named_with_its_cause(load, fault):
    content, cause = BAD[fault]
    with pytest.raises(InputError) as raised:
        load(content)
    assert "rows.csv: " in str(raised.value)
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("name", "compress"), [("rows.gz", gzip.compress), ("rows.xz", lzma.compress), ("rows.xlsx", bytes)]
)
def test_a_damaged_archive_is_bad_input(load, name, compress):
    with pytest.raises(InputError, match=name):
        load(compress(PLAIN.encode())[:-20], name)


def test_targets_group_the_labels(load):
    assert load(PLAIN, target="binary").classes == ("normal", "attack")
    assert load(PLAIN, target="category").classes == ("normal", "dos", "probe", "r2l")
    with pytest.raises(InputError, match="no category"):
        load(PLAIN.replace("satan", "anomaly"), target="category")


def test_a_class_is_one_class_however_each_file_capitalises_it(load, tmp_path):
    first, second = (
        load(FRAME.assign(label=np.where(FRAME["label"] == "normal", "normal", name)).to_csv(), f"{number}.csv")
        for number, name in enumerate(("Flood", "FLOOD"))
    )
    joined = load_table([tmp_path / "0.csv", tmp_path / "1.csv"], Settings(target="attack"))
    assert labels_of(joined) == labels_of(first) * 2
    assert labels_of(second.recode(first.levels, first.classes)) == labels_of(first)


def test_coded_labels_are_read_as_told_or_with_a_note(load, capsys):
    coded = FRAME.assign(label=[0, 1, 1] * 10).to_csv(index=False)
    assert load(coded).counts().tolist() == [10, 20]
    assert "taking 0" in capsys.readouterr().err
    assert load(coded, normal_label="1").counts().tolist() == [20, 10]


def test_repeats_are_dropped_from_kdd_cup_but_not_from_nsl_kdd(load):
    cup = (BODY * 2).replace("\n", ".\n")
    assert_is_frame(load(cup))
    assert (len(load(cup, duplicates="keep")), len(load(BODY * 2))) == (60, 60)


def test_sensor_features_are_the_faithful_ones_without_the_service(load):
    features = load(PLAIN, features="sensor", exclude=("land",)).features
    assert set(KDD.features) & set(FEATURES) - set(features) == {"service", "land"} | {
        name for name, feature in FEATURES.items() if not feature.faithful
    }
    assert set(features) <= set(FEATURES)


FLOW_WORDS = {name: feature.levels[0] for name, feature in FEATURES.items() if feature.levels}


@pytest.mark.parametrize(
    ("features", "extra"),
    [
        (UNSW.features, {"id": 1, "proto": "udp", "service": "-", "state": "INT", "label": 0, "attack_cat": None}),
        (CIC.features, {"Flow ID": 7, " Source IP": "10.0.0.1", " Source Port": 5, " Timestamp": 9, " Label": None}),
        (
            NETFLOW.features,
            {"L4_SRC_PORT": 5, "FLOW_START_MILLISECONDS": 9, "Label": 0, "Attack": None, "Dataset": "a"},
        ),
        (tuple(FEATURES), {"ts": 1.5, "src_ip": "::1", "src_port": 5, "dst_port": 80, **FLOW_WORDS, "label": None}),
    ],
    ids=["UNSW-NB15", "CIC-IDS2017", "NetFlow", "flows"],
)
def test_identifiers_and_second_labels_never_become_features(load, features, extra):
    columns = {name: ["Benign", "DoS"] if value is None else value for name, value in extra.items()}
    table = load(pd.DataFrame({name: [1, 2] for name in features} | columns).to_csv(index=False))
    assert table.features == features
    assert labels_of(table) == ["normal", "DoS"]


def test_the_quirks_of_cic_ids2017_are_absorbed(load):
    header = (
        b" Destination Port, Flow Duration,Flow Bytes/s, Flow Packets/s, Fwd Header Length, Fwd Header Length, Label"
    )
    content = header + b"\n80,0,NaN,Infinity,40,40,Web Attack \x96 XSS\n53,1,2,3,20,20,BENIGN\n"
    table = load(content)
    assert table.rows[0].tolist() == [80, 0, -1, -1, 40]
    assert labels_of(table) == ["Web Attack - XSS", "normal"]
    assert labels_of(load(content, target="category")) == ["Web Attack", "normal"]


def test_public_copies_of_nsl_kdd_match_the_publishers_rows(shared):
    def first_rows(path):
        return read_features(read_sheet(path), KDD.features)[:200].to_numpy().tolist()

    originals = [
        first_rows(shared / "data/nsl-kdd" / name) for name in ("KDDTest+.txt.xz", "KDDTrain+_20Percent.txt.xz")
    ]
    copies = sorted((shared / "data/nsl-kdd-variants").iterdir())
    assert len(copies) >= 14
    for path in copies:
        if path.name.startswith("integer_coded"):
            with pytest.raises(InputError, match="a code where a name belongs"):
                first_rows(path)
        elif path.name.startswith(("labels_header", "kaggle_unlabelled")):  # these hold other rows
            assert len(first_rows(path)) == 200
        else:
            assert first_rows(path) in originals, path.name


@pytest.mark.parametrize(
    ("name", "rows", "features", "classes"),
    [
        ("unsw-nb15/UNSW_NB15_testing-set.csv.xz", 82_332, 42, 10),
        ("kddcup99/corrected.gz", 77_291, 41, 38),
        ("cic-ids2017/cicids2017_merged.csv.xz", 84_144, 77, 14),
        ("netflow/NF-BoT-IoT-v2_sample.csv.xz", 278_781, 39, 5),
        ("netflow/NF-CSE-CIC-IDS2018-v3_15-columns.csv.xz", 13_830, 10, 15),
    ],
)
def test_the_public_data_sets_load(shared, name, rows, features, classes):
    table = load_table([shared / "data" / name], Settings(target="attack"))
    assert (*table.rows.shape, len(table.classes)) == (rows, features, classes)
    assert np.isfinite(table.rows).all()
