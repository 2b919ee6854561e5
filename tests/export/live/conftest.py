import pytest

from tests.traffic import CLIENT, SERVER, Talk, forged_flood, merged, pcap, scan

HEADER = "path,origin_repo,licence,label,technique,attacker_ips,victim_ips,bystander_ips,scored"
VISITOR = "203.0.113.50"


def visits(count, at=0):
    return merged(
        *(Talk(at + step / 9, 40000 + step, client=VISITOR).tell("ShADdFfA", bytes(step)) for step in range(1, count))
    )


def guesses():
    return merged(
        *(Talk(step / 2, 40000 + step, 21).tell("ShAD").tell("d", b"530 No\r\n").tell("FfA") for step in range(150))
    )


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """Two origins of each class."""
    folder = tmp_path_factory.mktemp("captures")
    kinds = {
        "normal": ("", "", lambda number: visits(150 + number)),
        "probe": (CLIENT, SERVER, lambda number: merged(scan(300, gap=0.01 * number), visits(20))),
        "dos": ("", SERVER, lambda number: merged(forged_flood(3000, gap=0.0001 * number), visits(20))),
        "r2l": (CLIENT, SERVER, lambda number: merged(guesses(), visits(10 * number))),
    }
    lines = [HEADER]
    for label, (attacker, victim, packets) in kinds.items():
        for number in (1, 2):
            (folder / f"{label}{number}.pcap").write_bytes(pcap(packets(number)))
            lines.append(
                f"{label}{number}.pcap,{label}{number},own,{label},t-{label},{attacker},{victim},{VISITOR},yes"
            )
    (folder / "manifest.csv").write_text("\n".join(lines) + "\n")
    return folder / "manifest.csv"
