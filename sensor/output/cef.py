"""An alert in ArcSight's Common Event Format, version 0. docs/siem.md lists the keys."""

from datetime import datetime

from sensor.output.ecs import Alert
from sensor.output.fields import flatten

#: Each lies in the band that CEF gives the same name: low, medium, high and very high.
SEVERITIES = {21: 3, 47: 5, 73: 8, 99: 10}
TIMES = {"rt": "@timestamp", "start": "event.start", "end": "event.end"}
STANDARD = {
    "externalId": "event.id",
    "dvchost": "host.name",
    "deviceInboundInterface": "observer.ingress.interface.name",
    "spt": "source.port",
    "dpt": "destination.port",
    "proto": "network.transport",
    "in": "source.bytes",
    "out": "destination.bytes",
    "cnt": "flowhawk.flows",
    "cat": "flowhawk.class",
    "msg": "message",
    "reason": "event.reason",
}
#: CEF has a few spare keys of each type, which a second key labels.
LABELLED = {
    "cs1": ("incident", "flowhawk.incident"),
    "cs2": ("phase", "flowhawk.phase"),
    "cs3": ("model", "flowhawk.model"),
    "cs4": ("communityId", "network.community_id"),
    "cs5": ("technique", "threat.technique.id"),
    "cs6": ("shap", "shap"),
    "cn1": ("sequence", "event.sequence"),
    "cn2": ("sources", "flowhawk.sources"),
    "cn3": ("targets", "flowhawk.targets"),
    "cfp1": ("score", "flowhawk.score"),
    "cfp2": ("threshold", "flowhawk.threshold"),
    "flexString1": ("test", "flowhawk.test"),
    "c6a2": ("Source IPv6 Address", "source.ipv6"),
    "c6a3": ("Destination IPv6 Address", "destination.ipv6"),
}
DIRECTIONS = {"ingress": "0", "egress": "1"}
HEADER_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\|", "\n": " ", "\r": " "})
VALUE_ESCAPES = str.maketrans({"\\": "\\\\", "=": "\\=", "\n": "\\n", "\r": "\\r"})
CONTROLS = dict.fromkeys([*range(0x20), 0x7F], "?")


def to_cef(alert: Alert) -> str:
    fields = flatten(alert)
    fields["shap"] = " ".join(f"{why['feature']}:{why['shap']:+.3f}" for why in alert["flowhawk"]["reasons"].values())
    pairs = {key: str(round(datetime.fromisoformat(fields[name]).timestamp() * 1000)) for key, name in TIMES.items()}
    for key, end in (("src", "source"), ("dst", "destination")):
        address = fields.get(f"{end}.ip", "")
        if ":" in address:  # in version 0, `src` and `dst` hold IPv4 only
            fields[f"{end}.ipv6"] = address
        elif address:
            pairs[key] = address
    if direction := DIRECTIONS.get(fields.get("network.direction", "")):
        pairs["deviceDirection"] = direction
    pairs |= {key: fields[name] for key, name in STANDARD.items() if name in fields}
    for key, (label, name) in LABELLED.items():
        if name in fields:
            pairs |= {f"{key}Label": label, key: fields[name]}
    product, severity = fields["observer.product"], str(SEVERITIES[alert["event"]["severity"]])
    header = ["CEF:0", product, product, fields["observer.version"], fields["rule.id"], fields["rule.name"], severity]
    extension = " ".join(f"{key}={value.translate(VALUE_ESCAPES)}" for key, value in pairs.items())
    return "|".join([*(part.translate(HEADER_ESCAPES) for part in header), extension]).translate(CONTROLS)
