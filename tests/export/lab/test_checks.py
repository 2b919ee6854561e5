"""A take must fail when its traffic did not happen."""

import asyncio
from contextlib import suppress
from ipaddress import ip_address
from random import Random

import pytest

from export.lab.errors import LabError
from export.lab.loads import Loads, Shift
from export.lab.pcap import Frame
from export.lab.recording import check_drops, check_traffic
from export.lab.scene import Attack


def frame(source, destination):
    return Frame(
        0, 60, bytes(12) + b"\x08\x00" + bytes(12) + ip_address(source).packed + ip_address(destination).packed
    )


def run_until_attempted(loads, outcome, times=20):
    async def main():
        enough, attempts = asyncio.Event(), []

        async def action():
            attempts.append(None)
            if len(attempts) == times:
                enough.set()
            outcome(len(attempts))

        loads.repeat("requests", 2000, action)
        running = asyncio.create_task(loads.run())
        await enough.wait()
        await asyncio.sleep(0)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    asyncio.run(main())


def refuse(attempt):
    raise ConnectionRefusedError("refused")


def test_only_packets_from_the_attacker_to_a_victim_prove_an_attack():
    attack = Attack("10.0.0.9", ["10.0.0.2"], run=None, least_packets=3)
    others = [frame("10.0.0.2", "10.0.0.9"), frame("10.0.0.9", "10.0.0.3"), frame("10.0.0.3", "10.0.0.2")] * 10
    check_traffic(others + [frame("10.0.0.9", "10.0.0.2")] * 3, attack)
    with pytest.raises(LabError, match="holds 2 attack packets"):
        check_traffic(others + [frame("10.0.0.9", "10.0.0.2")] * 2, attack)


def test_a_nearly_empty_normal_capture_fails():
    with pytest.raises(LabError, match="only 1 packets"):
        check_traffic([frame("10.0.0.2", "10.0.0.3")], None)


def test_a_few_dropped_packets_pass_and_many_fail():
    report = "1000 packets captured\n1000 packets received by filter\n{} dropped by kernel\n"
    check_drops(report.format("1 packet"))
    with pytest.raises(LabError, match="dropped 50 packets and kept 1000"):
        check_drops(report.format("50 packets"))
    with pytest.raises(LabError, match="tcpdump failed: No space left"):
        check_drops("No space left")


def test_a_load_that_mostly_fails_is_named_with_its_error():
    loads = Loads(Random(1))
    run_until_attempted(loads, refuse)
    with pytest.raises(LabError, match=r"requests: \d+ of \d+ failed \(ConnectionRefusedError: refused\)"):
        loads.check()


def test_a_load_may_fail_now_and_then():
    loads = Loads(Random(1))
    run_until_attempted(loads, lambda attempt: attempt % 4 or refuse(attempt))
    loads.check()


def test_bystanders_may_all_be_turned_away():
    loads = Loads(Random(1))
    loads.required = False
    run_until_attempted(loads, refuse)
    loads.check()


@pytest.mark.parametrize(("elapsed_s", "rest_s"), [(0, 0), (14, 0), (20, 70), (89, 1), (90, 0)])
def test_a_load_rests_until_its_next_shift(elapsed_s, rest_s):
    assert Shift(period_s=100, share=0.25, offset_s=10).rest_s(elapsed_s) == rest_s
