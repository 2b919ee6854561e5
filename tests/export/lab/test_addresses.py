from ipaddress import ip_address
from itertools import pairwise
from random import Random

import pytest

from export.lab.addresses import AddressPlan


@pytest.mark.parametrize("version", [4, 6])
def test_addresses_are_distinct_and_never_routed_on_the_internet(version):
    plan = AddressPlan(version, Random(1))
    addresses = [plan.gateway, *plan.local(600), *plan.scattered(2000), *plan.block(250, distant=True)]
    assert len(set(addresses)) == 2851
    assert all(address.version == version and not address.is_global for address in map(ip_address, addresses))


def test_neighbours_share_a_subnet_and_strangers_do_not():
    plan = AddressPlan(4, Random(1))
    assert {address.rpartition(".")[0] for address in plan.local(50)} == {plan.gateway.rpartition(".")[0]}
    assert len({address.rpartition(".")[0] for address in plan.scattered(50)}) == 50


def test_a_block_is_consecutive():
    block = [int(ip_address(address)) for address in AddressPlan(6, Random(1)).block(30, distant=False)]
    assert {later - earlier for earlier, later in pairwise(block)} == {1}
