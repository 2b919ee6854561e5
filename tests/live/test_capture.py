"""Which packets the live sensor reads, and from where."""

import fcntl
import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from scapy.layers.inet import IP, TCP
from scapy.layers.l2 import Ether

from sensor.capture.bpf import attach_filter, compile_filter
from sensor.capture.live import ETH_P_ALL
from tests.rig.fixtures import CLIENT, LINK, SERVER
from tests.rig.sensor import FLOWHAWK

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000
OTHER = "198.51.100"


def refusal(host, *command):
    result = host.run(*command, "--config", os.devnull, "--stdout", check=False)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_the_default_route_chooses_the_interface_and_is_followed(server, client, start_sensor):
    server.link(client, "spare0", OTHER)
    server.ip(f"route add default via {OTHER}.7 metric 500")
    sensor = start_sensor()
    sensor.wait_for_log(f"capturing on {LINK}, the interface of the default route")

    server.ip(f"route del default via {CLIENT}")
    sensor.wait_for_log("capturing on spare0")
    client.scan(f"{OTHER}.10")
    assert sensor.wait_for(sensor.alerts)[0]["observer"]["ingress"]["interface"]["name"] == "spare0"


def test_an_ipv6_default_route_serves_where_there_is_no_other(server, client, start_sensor):
    server.link(client, "six0", OTHER)
    server.ip("route del default", "address add 2001:db8::10/64 dev six0 nodad", "route add ::/0 via 2001:db8::7")
    start_sensor().wait_for_log("capturing on six0")


def test_each_of_several_interfaces_is_counted_and_named(server, client, start_sensor):
    server.link(client, "second0", OTHER)
    sensor = start_sensor("-i", LINK, "-i", "second0", "-i", LINK)
    client.send_datagrams(SERVER, 9, 3)
    client.scan(f"{OTHER}.10")

    assert sensor.wait_for(sensor.alerts)[0]["observer"]["ingress"]["interface"]["name"] == "second0"
    sensor.wait_for_metric("packets_total", 800, interface="second0")
    assert 3 <= sensor.metric("packets_total", interface=LINK) < 50


def test_the_link_is_promiscuous_only_while_asked(server, start_sensor):
    def is_promiscuous():
        return "promiscuity 0" not in server.run("ip", "-details", "link", "show", LINK).stdout

    sensor = start_sensor()
    assert not is_promiscuous()
    sensor.reload(promiscuous=True)
    assert is_promiscuous()
    assert sensor.stop() == 0
    assert not is_promiscuous()


def test_a_filter_lets_only_its_packets_through(client, start_sensor):
    sensor = start_sensor("--filter", "udp dst port 7000")
    client.send_datagrams(SERVER, 7001, 50)
    client.send_datagrams(SERVER, 7000, 20)
    sensor.wait_for_metric("packets_total", 20)
    sensor.stop()
    assert "stopped after 20 packets" in sensor.log()


def test_loopback_packets_count_once(server, start_sensor):
    sensor = start_sensor("-i", "lo", filter="udp")
    server.send_datagrams("127.0.0.1", 7000, 25)
    sensor.stop()
    assert "stopped after 25 packets" in sensor.log()


@pytest.mark.parametrize("expression", ["", "tcp"])
def test_a_scan_is_seen_on_a_link_without_ethernet(server, start_sensor, expression):
    with server.entered(), open("/dev/net/tun", "r+b", buffering=0) as tunnel:  # noqa: PTH123
        fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH22x", b"tun0", IFF_TUN | IFF_NO_PI))
        server.ip(f"address add {OTHER}.10/24 dev tun0", "link set tun0 up")
        sensor = start_sensor("-i", "tun0", filter=expression)
        sensor.wait_for_metric("interface_up")
        for port in range(1, 400):  # this test is the tunnel's far end, and sends what nmap would
            probe = TCP(sport=40000, dport=port, window=1024, options=[("MSS", 1460)])
            tunnel.write(bytes(IP(src=f"{OTHER}.7", dst=f"{OTHER}.10") / probe))
        assert sensor.wait_for(sensor.alerts)[0]["source"]["ip"] == f"{OTHER}.7"
        assert sensor.metric("packets_malformed_total") == sensor.metric("packets_not_ip_total") == 0


def test_a_filter_for_bare_ip_skips_the_header_of_any_link(server, client):
    with server.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as tap:
        attach_filter(tap, compile_filter("inbound and udp dst port 9", has_ethernet=False))
        tap.bind((LINK, ETH_P_ALL))
        tap.settimeout(10)
        for port in (8, 9):
            client.send_datagrams(SERVER, port, 1)
        assert Ether(tap.recv(2048)).dport == 9


def test_offloaded_frames_count_at_their_full_size(server, client, start_sensor):
    size = 8 << 20
    sensor = start_sensor(filter="tcp")
    with server.socket() as listener, client.socket() as sender, ThreadPoolExecutor() as pool:
        listener.bind((SERVER, 8080))
        listener.listen()
        sender.connect((SERVER, 8080))
        with listener.accept()[0] as receiver:
            pool.submit(sender.sendall, bytes(size))
            assert len(receiver.recv(size, socket.MSG_WAITALL)) == size

    sensor.wait_for_metric("bytes_total", size)
    assert sensor.metric("packets_total") < size / 1500 / 4
    assert sensor.metric("packets_malformed_total") == sensor.metric("packets_truncated_total") == 0
    assert sensor.metric("connections_total") == 1


def test_an_unanswered_connection_is_scored_though_no_later_packet_comes(client, start_sensor):
    sensor = start_sensor(filter="udp")
    client.send_datagrams(SERVER, 7000, 1)
    sensor.wait_for_metric("connections_scored_total")
    assert sensor.metric("packets_total") == 1


def test_an_interface_that_is_late_down_or_recreated_is_picked_up(server, client, start_sensor):
    def assert_hears():
        sensor.wait_for_metric("interface_up")
        before = sensor.metric("packets_total")
        client.send_datagrams(f"{OTHER}.10", 7000, 10)
        sensor.wait_for_metric("packets_total", before + 10)

    def wait_until_blind():
        sensor.wait_for(lambda: not sensor.metric("interface_up"))

    sensor = start_sensor(interfaces=["vpn0"], promiscuous=True)
    sensor.wait_for_metric("blind_seconds_total", 0.5, interface="vpn0")
    assert "there is no interface vpn0" in sensor.log()
    server.link(client, "vpn0", OTHER)
    assert_hears()

    server.ip("link set vpn0 down")
    wait_until_blind()
    server.ip("link set vpn0 up")
    assert_hears()

    server.ip("link del vpn0")
    wait_until_blind()
    server.link(client, "vpn0", OTHER)
    assert_hears()
    assert "promiscuity 1" in server.run("ip", "-details", "link", "show", "vpn0").stdout


def test_packets_that_do_not_fit_the_ring_are_counted_and_reported_once(client, start_sensor):
    sensor = start_sensor(ring_mb=1, filter="udp")
    sensor.process.send_signal(signal.SIGSTOP)
    client.send_datagrams(SERVER, 7000, 30_000)
    sensor.process.send_signal(signal.SIGCONT)

    sensor.wait_for(lambda: sensor.metric("packets_total") + sensor.metric("packets_dropped_total") == 30_000)
    sensor.wait_for_log("cannot keep up")
    status = sensor.command("status")
    assert status.returncode == 1
    assert f"{LINK} dropped" in status.stdout
    assert sensor.log().count("cannot keep up") == 1


def test_a_wrong_interface_is_refused_with_the_right_ones(server):
    line = refusal(server, *FLOWHAWK, "run", "-i", "eth9")
    assert f"there is no interface eth9: name one of lo, {LINK}" in line


def test_a_host_without_a_default_route_is_asked_for_an_interface(server, client):
    assert "no default route" in refusal(client, *FLOWHAWK, "run")


def test_a_bad_filter_is_refused(server):
    assert "filter: 'tcp prot 80': not valid" in refusal(server, *FLOWHAWK, "run", "--filter", "tcp prot 80")
    assert "hides VLAN tags" in refusal(server, *FLOWHAWK, "run", "--filter", "vlan 10")


def test_without_the_capability_the_message_says_what_to_do(need, server):
    need("setpriv")
    line = refusal(server, "setpriv", "--bounding-set=-net_raw", "--inh-caps=-net_raw", *FLOWHAWK, "run")
    assert "needs CAP_NET_RAW" in line
    assert "sudo" in line
