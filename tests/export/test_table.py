import numpy as np
import pandas as pd
import pytest

from export.table import make_table


def table_of(words, labels):
    return make_table(pd.DataFrame({"word": words, "number": 1}), labels)


def test_words_may_come_as_text_or_as_codes():
    from_text = table_of(["udp", "tcp"], ["dos", "normal"])
    matrix = np.array([[1, 1], [0, 1]], np.float32)
    from_codes = make_table(matrix, ["dos", "normal"], features=["word", "number"], levels={"word": ["tcp", "udp"]})
    for table in (from_text, from_codes):
        assert table.rows.tolist() == matrix.tolist()
        assert table.levels == {"word": ["tcp", "udp"]}
        assert (table.classes, table.labels.tolist()) == (("normal", "dos"), [1, 0])


def test_recoding_marks_new_words_and_appends_new_classes():
    table = table_of(["icmp", "udp"], ["apache2", "dos"]).recode({"word": ["tcp", "udp"]}, ["normal", "dos"])
    assert table.rows[:, 0].tolist() == [-1, 1]
    assert (table.classes, table.labels.tolist()) == (("normal", "dos", "apache2"), [2, 1])


def test_a_narrowed_part_keeps_no_word_or_class_of_the_rest():
    part = table_of(["icmp", "tcp", "udp"], ["a", "b", "normal"]).take(np.array([1, 2])).narrow()
    assert (part.levels, part.classes) == ({"word": ["tcp", "udp"]}, ("normal", "b"))
    assert (part.rows[:, 0].tolist(), part.labels.tolist()) == ([0, 1], [1, 0])


def test_merged_repeats_carry_their_weight_and_keep_other_labels_apart():
    merged = table_of(["tcp"] * 4, ["normal", "dos", "normal", "normal"]).merge_repeats()
    assert merged.labels.tolist() == [0, 1]
    assert merged.weights[0] == pytest.approx(3 * merged.weights[1])
