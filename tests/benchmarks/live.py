"""The daemon on a veth pair between two private namespaces. As root: `python -m tests.benchmarks.live`."""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

from export.lab.soak import soak
from tests.benchmarks.abuse import write
from tests.benchmarks.timing import measure, median
from tests.rig.hosts import Host
from tests.rig.sensor import FLOWHAWK, Sensor
from tests.storms import fill_every_table

NETWORK = "192.0.2"
TARGET, SECOND_ATTACKER = f"{NETWORK}.10", f"{NETWORK}.8"
FLOOD_S, IDLE_S, ROUNDS = 10, 30, 5
ATTACKS = {
    "nmap -n -sS": ["nmap", "-n", "-sS", TARGET],
    "hping3 -S --flood": ["timeout", "1", "hping3", "-S", "-p", "80", "--flood", TARGET],
    "hping3 -S -i u1000": ["hping3", "-S", "-p", "80", "-i", "u1000", "-c", "1500", TARGET],
    "hping3 --udp --flood, one connection": ["timeout", "1", "hping3", "-2", "-k", "-p", "53", "--flood", TARGET],
    "hping3 --icmp --flood": ["timeout", "1", "hping3", "--icmp", "--flood", TARGET],
}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ETH_P_IP = 0x0800
FIREWALL = f"table ip t {{ chain c {{ type filter hook prerouting priority raw; ip saddr {NETWORK}.7 drop; }}; }}"


@contextmanager
def watched():
    """An attacker's host, a sensor on the other, and the socket that stands in for /dev/log."""
    with closing(Host()) as host, closing(Host()) as attacker, tempfile.TemporaryDirectory() as folder:
        host.link(attacker, "eth0", NETWORK)
        attacker.ip(f"address add {SECOND_ATTACKER}/24 dev eth0")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
            syslog.bind(f"{folder}/log.sock")
            syslog.settimeout(10)
            began = time.monotonic()
            sensor = Sensor(host, Path(folder), "-i", "eth0", "--syslog", f"unix://{folder}/log.sock", settings={})
            while "capturing on" not in sensor.log():
                time.sleep(0.005)
            sensor.start_s = time.monotonic() - began
            sensor.wait_for_metric("interface_up")
            yield attacker, sensor, syslog


def cpu_s(sensor):
    return sum(psutil.Process(sensor.process.pid).cpu_times()[:2])


def peak_mb(sensor):
    status = Path(f"/proc/{sensor.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def idle():
    with watched() as (_, sensor, _):
        before = cpu_s(sensor)
        time.sleep(IDLE_S)
        share = (cpu_s(sensor) - before) / IDLE_S
        print(f"idle: {peak_mb(sensor):.0f} MB, {share:.2%} of a core; capturing {sensor.start_s:.2f} s after start")
        commands = {name: [name, "--config", sensor.config] for name in ("status", "check-config")} | {
            "--help": ["--help"]
        }
        with sensor.host.entered():
            for name, arguments in commands.items():
                print(f"{name}: {median([measure(*FLOWHAWK, *arguments) for _ in range(ROUNDS)]).cpu_s:.2f} CPU s")


def first_alert(attacker, sensor, syslog, command):
    """Seconds from the first IP packet at the target until the alert is at the syslog socket."""
    with sensor.host.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as tap:
        tap.bind(("eth0", ETH_P_IP))
        tap.settimeout(10)
        process = attacker.start(*command, **QUIET)
        tap.recv(1)
        began = time.monotonic()
    syslog.recv(4096)
    return time.monotonic() - began, process


def latencies():
    for name, command in ATTACKS.items():
        seconds = []
        for _ in range(ROUNDS):
            with watched() as rig:
                delay_s, process = first_alert(*rig, command)
                seconds.append(delay_s)
                process.wait()
        print(f"first alert of {name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def trafgen(host, transport):
    """One core's worth of packets from the attacker's own address, each a new connection."""
    mac = json.loads(host.run("ip", "-json", "link", "show", "eth0").stdout)[0]["address"]
    packet = f"{{ eth(da={mac}), ipv4(sa={NETWORK}.7, da={TARGET}, ttl=64), {transport} }}"
    return ["trafgen", "--dev", "eth0", "--cpus", "1", "--no-sock-mem", "--notouch-irq", packet]


def floods():
    syn = "tcp(sp=drnd(), dp=dinc(80, 95), syn, seq=drnd(), win=512)"
    flood("hping3", lambda _: ["hping3", "-S", "-p", "80", "--flood", TARGET])
    flood("trafgen SYN", lambda host: trafgen(host, syn))
    flood("trafgen SYN, firewalled", lambda host: trafgen(host, syn), is_firewalled=True)
    flood("trafgen UDP to any port, firewalled", lambda host: trafgen(host, "udp(sp=drnd(), dp=drnd())"), True)


def flood(name, make_command, is_firewalled=False):
    with watched() as (attacker, sensor, syslog):
        if is_firewalled:
            sensor.host.run("nft", "-f", "-", input=FIREWALL)
        before = cpu_s(sensor)
        command = ["timeout", str(FLOOD_S), *make_command(sensor.host)]
        delay_s, process = first_alert(attacker, sensor, syslog, command)
        time.sleep(FLOOD_S / 3)
        attacker.scan(TARGET, "-S", SECOND_ATTACKER, "-e", "eth0")
        process.wait()
        time.sleep(1.5)
        packets, dropped = sensor.metric("packets_total"), sensor.metric("packets_dropped_total")
        print(
            f"{name} for {FLOOD_S} s: {(packets + dropped) / FLOOD_S:,.0f} packets/s, {dropped:,.0f} dropped, "
            f"first alert {delay_s:.2f} s, {(cpu_s(sensor) - before) / FLOOD_S:.0%} of a core, {peak_mb(sensor):.0f} MB"
        )
        print(json.dumps([alert["message"] for alert in sensor.alerts()]))


def full_tables():
    """With the default cap on alerts, and then with one that lets them fill the queue of an absent receiver."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        first_read = {"FIRST_READ": str(write(folder / "storms.pcap", *fill_every_table(np.random.default_rng(1))))}
        flags = ("-i", "lo", "--syslog", f"unix://{folder}/absent")
        program = (sys.executable, "-m", "tests.benchmarks.brim")
        for settings in ({}, {"alerts_per_minute": 5000}):
            with closing(Host()) as host:
                sensor = Sensor(host, folder, *flags, settings=settings, environment=first_read, program=program)
                while "serving metrics" not in sensor.log() and sensor.process.poll() is None:
                    time.sleep(0.5)
                print(
                    f"every table full, {sensor.metric('alerts_queued'):,.0f} alerts queued: {peak_mb(sensor):.0f} MB"
                )


def ordinary_traffic(seconds, seed):
    with soak(seconds, seed) as site, closing(Host(f"/run/netns/{site.namespace}")) as host:
        folder = tempfile.TemporaryDirectory()
        sensor = Sensor(host, Path(folder.name), "-i", site.interface, settings={})
        site.wait()
        counts = [sensor.metric(f"{name}_total") for name in ("packets", "packets_dropped", "connections")]
        usage = f"{cpu_s(sensor) / seconds:.1%} of a core, {peak_mb(sensor):.0f} MB"
        sensor.stop()
        print("soak: {:,.0f} packets, {:,.0f} dropped, {:,.0f} connections,".format(*counts), usage)
        print(f"{len(sensor.alerts())} incidents", *map(json.dumps, sensor.alerts()), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", type=float, metavar="SECONDS", help="instead, watch the lab's mixed normal traffic")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.soak:
        ordinary_traffic(options.soak, options.seed)
    else:
        idle()
        latencies()
        floods()
        full_tables()


if __name__ == "__main__":
    main()
