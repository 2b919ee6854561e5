import math

import pytest

from export.lab.dice import Dice
from export.lab.errors import LabError


def test_a_setting_depends_on_the_seed_and_not_on_the_order_of_draws():
    first, second = Dice("1/scan"), Dice("1/scan")
    second.number("delay", 1, 600)
    assert first.number("rate", 1, 1000) == second.number("rate", 1, 1000) != Dice("2/scan").number("rate", 1, 1000)


@pytest.mark.parametrize("seed", range(5))
def test_three_takes_cover_three_decades(seed):
    rates = [Dice(str(seed), take, 3).number("rate", 1, 1000) for take in range(3)]
    assert sorted(int(math.log10(rate)) for rate in rates) == [0, 1, 2]


def test_a_chance_of_a_third_falls_on_a_third_of_the_takes():
    assert sum(Dice("1", take, 9).chance("ipv6", 1 / 3) for take in range(9)) == 3


def test_a_count_reaches_both_of_its_bounds():
    assert {Dice("1", take, 40).count("tasks", 1, 4) for take in range(40)} == {1, 2, 3, 4}


def test_a_background_keeps_to_low_loads_and_out_of_the_note():
    for take in range(10):
        dice = Dice("1", take, 10)
        assert 1 <= dice.background("web", 0.5).load("rate", 1, 10_000) <= 100
        assert dice.drawn == {}


def test_pinned_settings_replace_draws_and_are_noted():
    dice = Dice("1", pinned={"rate": "7", "sshd.tries": "3", "ipv6": "yes"})
    assert dice.number("rate", 100, 200) == 7
    assert dice.child("sshd").pick("tries", (1, 3, 10)) == 3
    assert dice.chance("ipv6", 0.1)
    assert dice.drawn == dice.pinned


def test_a_wrong_pinned_value_is_told_what_is_allowed():
    dice = Dice("1", pinned={"target": "ajar", "rate": "fast"})
    with pytest.raises(LabError, match="target is 'ajar', but must be one of: open, closed"):
        dice.pick("target", ("open", "closed"))
    with pytest.raises(LabError, match="rate is 'fast', but must be a number"):
        dice.number("rate", 1, 2)


@pytest.mark.parametrize("takes", [2, 3, 4])
def test_exactly_one_take_gets_a_load_near_the_top_of_its_range(takes):
    rates = sorted(Dice("1", take, takes).load("rate", 1, 1024) for take in range(takes))
    assert 1 <= rates[0] <= rates[-2] < 512 <= rates[-1] <= 1024
