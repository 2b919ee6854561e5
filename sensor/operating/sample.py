"""The alert that `flowhawk test-alert` sends. It has a real alert's fields, and addresses from RFC 5737."""

import secrets
import time
from ipaddress import ip_address

from sensor import __version__
from sensor.clock import to_text
from sensor.flows.terms import IP_TCP
from sensor.output.community_id import community_id
from sensor.output.ecs import ECS_VERSION, EVENT, SCHEMA_VERSION, Alert

SOURCE, SOURCE_PORT, TARGET, TARGET_PORT = "203.0.113.7", 51514, "192.0.2.10", 22


def sample_alert(host: str) -> Alert:
    now = to_text(time.time_ns() // 1000)
    flow = community_id(IP_TCP, ip_address(SOURCE), ip_address(TARGET), SOURCE_PORT, TARGET_PORT)
    return {
        "@timestamp": now,
        "message": "Test alert from flowhawk test-alert; nothing was attacked",
        "ecs": {"version": ECS_VERSION},
        "event": {
            **EVENT,
            "id": secrets.token_hex(8),
            "sequence": 1,
            "severity": 21,
            "start": now,
            "end": now,
            "reason": "someone ran flowhawk test-alert; the addresses and numbers are examples",
        },
        "rule": {"id": "probe", "name": "Test alert"},
        "source": {"ip": SOURCE, "port": SOURCE_PORT, "packets": 1, "bytes": 0},
        "destination": {"ip": TARGET, "port": TARGET_PORT, "packets": 1, "bytes": 0},
        "network": {"transport": "tcp", "direction": "ingress", "community_id": flow},
        "host": {"name": host},
        "observer": {"type": "ids", "product": "flowhawk", "version": __version__},
        "flowhawk": {
            "schema": SCHEMA_VERSION,
            "test": True,
            "class": "probe",
            "incident": secrets.token_hex(4),
            "phase": "start",
            "score": 0.95,
            "threshold": 0.5,
            "flows": 100,
            "sources": 1,
            "targets": 1,
            "ports": 100,
            "model": "test-00000000",
            "votes": {"ann": 0.96, "svm": 0.93},
            "shap_base": 0.05,
            "shap_other": 0.05,
            "reasons": {
                "r1": {"feature": "rerror_rate", "value": 1.0, "usual": 0.0, "shap": 0.45},
                "r2": {"feature": "count", "value": 100.0, "usual": 2.0, "shap": 0.25},
                "r3": {"feature": "dst_bytes", "value": 0.0, "usual": 380.0, "shap": 0.15},
            },
        },
    }
