import bz2
import csv
import gzip
import io
import lzma
import random
import select
import struct
import subprocess
import sys
import zlib

import pytest

from sensor.capture.gzip_stream import GzipStream
from sensor.errors import InputError
from tests.traffic import START_S, Flows, Talk, pcap, scan, udp

PACKETS = [(number + 0.25, udp(sport=40000 + number)) for number in range(5)]
FRAME = bytes(udp())


def read(tmp_path, content, name="capture"):
    (tmp_path / name).write_bytes(content)
    return Flows().of_file(tmp_path / name)


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    return struct.pack(order + "II", kind, len(body) + 12) + body + struct.pack(order + "I", len(body) + 12)


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(link=1, resolution=None, offset_s=None, order="<"):
    options = b"" if resolution is None else struct.pack(order + "HHB3x", 9, 1, resolution)
    options += b"" if offset_s is None else struct.pack(order + "HHq", 14, 8, offset_s)
    return block(1, struct.pack(order + "HHI", link, 0, 0) + options, order)


def enhanced(ticks, frame=FRAME, number=0, order="<"):
    return block(6, struct.pack(order + "5I", number, *divmod(ticks, 2**32), len(frame), len(frame)) + frame, order)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("magic", "fraction", "extra"), [(0xA1B2C3D4, 250_000, 0), (0xA1B23C4D, 250_000_999, 0), (0xA1B2CD34, 250_000, 8)]
)
def test_pcap_in_either_byte_order_and_resolution(tmp_path, order, magic, fraction, extra):
    content = struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 65535, 1)
    content += struct.pack(order + "4I", START_S, fraction, len(FRAME), len(FRAME)) + bytes(extra) + FRAME
    assert [row["ts"] for row in read(tmp_path, content)] == [START_S + 0.25]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("resolution", "per_second"), [(None, 10**6), (2, 100), (9, 10**9), (12, 10**12), (0x80 + 20, 2**20)]
)
def test_pcapng_in_either_byte_order_and_any_resolution(tmp_path, order, resolution, per_second):
    content = section(order) + interface(1, resolution, START_S, order) + enhanced(per_second * 5 // 4, order=order)
    assert [row["ts"] for row in read(tmp_path, content)] == [START_S + 1.25]


def test_pcapng_with_several_sections_links_and_kinds_of_block(tmp_path):
    second, third, fourth = (bytes(udp(sport=port)) for port in (40001, 40002, 40003))
    content = section() + interface(1) + interface(101) + block(0x0BAD, b"unknown") + enhanced(1, FRAME[14:], 1)
    content += block(3, struct.pack("<I", len(second)) + second)
    content += block(2, struct.pack("<HH4I", 0, 0, 0, 2, len(third), len(third)) + third)
    content += section(">") + interface(101, order=">") + enhanced(3, fourth[14:], order=">")
    assert [row["src_port"] for row in read(tmp_path, content)] == [40000, 40001, 40002, 40003]


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, bytes])
@pytest.mark.parametrize("name", ["plain.pcap", "named.gz"])
def test_compression_is_known_by_content_whatever_the_name(tmp_path, compress, name):
    assert len(read(tmp_path, compress(pcap(PACKETS)), name)) == len(PACKETS)


@pytest.mark.parametrize("padding", [0, 3, 200_000])
def test_joined_and_padded_gzip_files_are_one_capture(tmp_path, padding):
    whole = pcap(PACKETS)
    content = b"".join(gzip.compress(part) + bytes(padding) for part in (whole[:50], b"", whole[50:]))
    assert read(tmp_path, content) == read(tmp_path, whole)


@pytest.mark.parametrize("level", [0, 1, 9])
def test_gzip_that_is_cut_anywhere_gives_what_zlib_can_unpack(level):
    dice = random.Random(level)
    content = gzip.compress(b"".join(dice.randbytes(9) * dice.randrange(400) for _ in range(300)), level)
    for cut in [*dice.sample(range(2, len(content)), 30), *range(len(content) - 12, len(content))]:
        stream = GzipStream(io.BufferedReader(io.BytesIO(content[:cut])))
        buffer, unpacked = bytearray(dice.choice([999, 1 << 18])), bytearray()
        with pytest.raises(EOFError):
            while count := stream.readinto1(buffer):
                unpacked += buffer[:count]
        assert unpacked == zlib.decompressobj(31).decompress(content[:cut])


def test_a_pipe_that_goes_quiet_keeps_no_alert_waiting():
    command = [sys.executable, "-m", "sensor", "replay", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(pcap([*scan(100), (1, udp())]))
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 30)[0]
        assert b"Network scan" in process.communicate()[0]


def test_standard_input_gives_the_same_as_a_file(tmp_path):
    (tmp_path / "a.pcap").write_bytes(pcap(PACKETS))
    command = [sys.executable, "-m", "sensor", "flows"]
    piped = subprocess.check_output([*command, "-"], input=gzip.compress(pcap(PACKETS)))
    assert piped == subprocess.check_output([*command, tmp_path / "a.pcap"])
    assert piped.count(b"\n") == 1 + len(PACKETS)


def test_records_that_span_reads_and_fill_blocks_all_arrive(tmp_path):
    packets = [(0, FRAME)] * 20_000 + [(0, FRAME + bytes(700_000))] + [(0, FRAME)] * 3
    flows = Flows()
    (tmp_path / "a").write_bytes(pcap(packets, snap=1 << 20))
    assert flows.of_file(tmp_path / "a")[0]["src_bytes"] == 5 * len(packets)


@pytest.mark.parametrize(
    "content", [pcap(PACKETS), section() + interface() + b"".join(enhanced(1, bytes(frame)) for _, frame in PACKETS)]
)
def test_a_cut_off_file_gives_all_that_it_holds_and_a_warning(tmp_path, caplog, content):
    assert len(read(tmp_path, content[:-7])) == len(PACKETS) - 1
    assert "cut off" in caplog.text


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_a_cut_off_compressed_file_gives_what_can_be_unpacked(tmp_path, caplog, compress):
    dice = random.Random(1)
    content = compress(pcap((0, udp(dice.randbytes(1000), sport=port)) for port in range(40000, 40400)))
    assert 195 <= len(read(tmp_path, content[: len(content) // 2])) <= 200
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no data"),
        (b"ts,src_ip\n", "not a pcap or pcapng"),
        (b"\x1f\x8b" + bytes(range(99)), "cannot be read"),
        (pcap([]) + struct.pack("<4I", 0, 0, 2**31, 2**31), "byte 24: a packet claims 2,147,483,648 bytes"),
        (section() + struct.pack("<3I", 6, 2**32 - 4, 0), "a block claims"),
        (section() + struct.pack("<3I", 6, 0, 0), "a block claims 0 bytes"),
        (section() + enhanced(1), "interface 0, which is not described"),
        (section() + interface(resolution=127), "resolution"),
        (section() + interface() + block(6, struct.pack("<5I", 0, 0, 0, 999, 999)), "longer than its block"),
        (section() + interface()[:-4] + bytes(4), "two lengths differ"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"bad.pcap: .*{cause}"):
        read(tmp_path, content, "bad.pcap")


@pytest.mark.parametrize(
    "content", [pcap(PACKETS) + b"\xff" * 40, gzip.compress(pcap(PACKETS))[:-8] + bytes(8)], ids=["record", "checksum"]
)
def test_what_comes_before_the_damage_is_not_lost(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    flows = Flows()
    with pytest.raises(InputError):
        flows.of_file(tmp_path / "a")
    assert len(flows.rows()) == len(PACKETS)


def test_an_unsupported_link_type_is_named(tmp_path, caplog):
    assert read(tmp_path, pcap(PACKETS, link=105)) == []
    assert "link type 105 is not supported" in caplog.text


def test_random_damage_gives_rows_or_a_refusal(tmp_path):
    talk = list(Talk().tell("ShADdFfA"))
    originals = [pcap(talk), section() + interface(1, 9, 5) + b"".join(enhanced(9, bytes(frame)) for _, frame in talk)]
    dice, outcomes = random.Random(2), set()
    for _ in range(300):
        content = bytearray(dice.choice(originals))
        for _ in range(dice.randint(1, 6)):
            content[dice.randrange(len(content))] = dice.choice([0, 255, dice.randrange(256)])
        try:
            outcomes.add(bool(read(tmp_path, content)))
        except InputError:
            outcomes.add("refused")
    assert outcomes >= {True, "refused"}


def test_every_public_capture_is_read_to_its_last_packet(shared):
    with (shared / "captures/manifest.csv").open() as file:
        listed = {row["path"]: int(row["packets"]) for row in csv.DictReader(file)}
    counted = {}
    for path in listed:
        flows = Flows()
        flows.of_file(shared / "captures" / path)
        counted[path] = sum(flows.tracker.packet_counts().values())
    assert counted == listed
