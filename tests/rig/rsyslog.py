"""A real rsyslog that listens on every transport, and handles alerts with the configuration that we ship."""

import subprocess

from tests.rig.sensor import ROOT, read_json_lines
from tests.rig.waiting import wait_for

PORTS = {"udp": 514, "tcp": 514, "tls": 6514, "mutual": 6515}
INPUTS = """
global(workDirectory="{folder}" defaultNetstreamDriverCAFile="{keys}/trusted.pem"
       defaultNetstreamDriverCertFile="{keys}/server.pem" defaultNetstreamDriverKeyFile="{keys}/server.key")
module(load="imuxsock" SysSock.Use="off")
module(load="imudp")
module(load="imtcp")
input(type="imuxsock" Socket="{folder}/log.sock")
input(type="imudp" port="514")
input(type="imtcp" port="514")
input(type="imtcp" port="6514" StreamDriver.Name="gtls" StreamDriver.Mode="1" StreamDriver.AuthMode="anon")
input(type="imtcp" port="6515" StreamDriver.Name="gtls" StreamDriver.Mode="1" StreamDriver.AuthMode="x509/certvalid")
template(name="raw" type="string" string="%rawmsg%\\n")
action(type="omfile" file="{folder}/raw.log" template="raw")
"""


def make_keys(folder, addresses):
    """Self-signed pairs: `server` for the addresses, `client`, and a `stranger` that nobody trusts."""
    names = ",".join(f"IP:{address}" for address in addresses)
    for name in ("server", "client", "stranger"):
        request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
        files = f"-addext subjectAltName={names} -keyout {name}.key -out {name}.pem"
        subprocess.run(["openssl", *request.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    (folder / "trusted.pem").write_text((folder / "server.pem").read_text() + (folder / "client.pem").read_text())


class Rsyslog:
    def __init__(self, host, address, folder, keys):
        self.host, self.address, self.folder, self.keys = host, address, folder, keys
        shipped = (ROOT / "etc/rsyslog/30-flowhawk.conf").read_text()
        shipped = shipped.replace("/var/log/flowhawk-alerts.json", str(folder / "parsed.json"))
        (folder / "rsyslog.conf").write_text(INPUTS.format(folder=folder, keys=keys) + shipped)
        self.start()

    def start(self):
        folder = self.folder
        with (folder / "rsyslog.out").open("w") as out:
            command = ("rsyslogd", "-n", "-f", folder / "rsyslog.conf", "-i", "NONE")
            self.process = self.host.start(*command, stdout=out, stderr=out)

        def is_listening():
            listed = self.host.run("ss", "-Hlntu").stdout
            return (folder / "log.sock").exists() and all(f":{port} " in listed for port in PORTS.values())

        wait_for(is_listening, (folder / "rsyslog.out").read_text)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def output(self, transport, **settings):
        """An item for the sensor's `syslog` list."""
        if transport == "unix":
            return {"url": f"unix://{self.folder}/log.sock"} | settings
        url = f"{transport.replace('mutual', 'tls')}://{self.address}:{PORTS[transport]}"
        files = {"ca_file": "server.pem"} if url.startswith("tls") else {}
        files |= {"cert_file": "client.pem", "key_file": "client.key"} if transport == "mutual" else {}
        return {"url": url} | {key: str(self.keys / name) for key, name in files.items()} | settings

    def alerts(self):
        """What rsyslog's JSON parser made of each message."""
        return read_json_lines(self.folder / "parsed.json")

    def raw(self):
        path = self.folder / "raw.log"
        return [line for line in path.read_text().split("\n")[:-1] if "flowhawk" in line] if path.exists() else []
