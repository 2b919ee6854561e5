"""The daemon on a veth pair between two private namespaces. As root: `python -m tests.benchmarks.live`."""

import argparse
import json
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from export.lab.soak import soak
from tests.benchmarks.timing import measure, median
from tests.rig.hosts import Host
from tests.rig.sensor import FLOWHAWK, Sensor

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


def flood():
    with watched() as (attacker, sensor, syslog):
        before = cpu_s(sensor)
        command = ["timeout", str(FLOOD_S), "hping3", "-S", "-p", "80", "--flood", TARGET]
        delay_s, process = first_alert(attacker, sensor, syslog, command)
        time.sleep(FLOOD_S / 3)
        attacker.scan(TARGET, "-S", SECOND_ATTACKER, "-e", "eth0")
        process.wait()
        time.sleep(1.5)
        packets, dropped = sensor.metric("packets_total"), sensor.metric("packets_dropped_total")
        print(
            f"flood for {FLOOD_S} s: {packets / FLOOD_S:,.0f} packets/s, {dropped:,.0f} dropped, "
            f"first alert {delay_s:.2f} s, {(cpu_s(sensor) - before) / FLOOD_S:.0%} of a core, {peak_mb(sensor):.0f} MB"
        )
        print(json.dumps([alert["message"] for alert in sensor.alerts()]))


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
        flood()


if __name__ == "__main__":
    main()
