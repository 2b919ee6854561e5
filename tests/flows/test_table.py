from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensor.flows.hashing import Hasher
from sensor.flows.table import Cache, IntMap, Table


@given(
    st.lists(st.tuples(st.sampled_from([*range(13), 2**63, 2**64 - 1]), st.integers(-3, 3)), min_size=50, max_size=300)
)
def test_the_map_behaves_like_a_counter(steps):
    ours, model = IntMap(15), Counter()
    for key, amount in steps:
        amount = max(amount, -model[key])
        model[key] += amount
        assert ours.add(key, amount) == model[key]
    assert {key: ours.get(key) for key in model} == dict(model)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 3)), min_size=30, max_size=200))
def test_the_table_behaves_like_three_lists(steps):
    table, slots, queues = Table(8, 3), {}, [[], [], []]
    for now, (key, queue) in enumerate(steps):
        queues = [[entry for entry in each if entry[1] != key] for each in queues]
        if key in slots and queue == 3:
            table.release(slots.pop(key))
        elif key in slots:
            table.move(slots[key], queue, now)
        elif queue < 3 and not table.is_full():
            slots[key] = table.claim(key, queue, now)
        if key in slots:
            queues[queue].append((now, key))
        assert [table.find(each) for each in range(12)] == [slots.get(each, -1) for each in range(12)]
        assert [table.first(each) for each in range(3)] == [slots[each[0][1]] if each else -1 for each in queues]
        assert table.soonest() == (slots[min(each[0] for each in queues if each)[1]] if slots else -1)
        assert len(set(slots.values())) == table.size


def test_a_hidden_slot_leaves_its_key_to_another():
    table = Table(8, 1)
    old = table.claim(7, 0, 0)
    table.hide(old)
    assert table.find(7) == -1
    new = table.claim(7, 0, 1)
    table.release(old)
    assert table.find(7) == new != old


def test_keys_whose_tags_are_equal_keep_their_own_slots():
    """Among this many keys, some twenty pairs share all 32 bits."""
    keys = np.random.default_rng(1).integers(2**63, size=400_000).tolist()
    table = Table(len(keys), 1)
    slots = [table.claim(key, 0, 0) for key in keys]
    assert [table.find(key) for key in keys] == slots
    for slot in slots[::2]:
        table.release(slot)
    assert [table.find(key) for key in keys] == [slot if slot % 2 else -1 for slot in slots]


def test_one_off_keys_do_not_push_out_a_regular():
    cache = Cache(32, 10**9)
    for _ in range(2):
        slot = cache.use(7, 0, True)
    for key in range(100, 10_000):
        cache.use(key, 1, True)
    assert (cache.use(7, 2, True), cache.is_new, cache.table.size) == (slot, False, 32)


def test_regulars_leave_room_for_a_newcomer_to_be_seen_again():
    cache = Cache(32, 10**9)
    for key in [*range(32), *range(32), 100, 101, 102, 100]:
        cache.use(key, 0, True)
    assert not cache.is_new


def test_fingerprints_differ_between_processes():
    assert Hasher().address(0, 1) != Hasher().address(0, 1)
