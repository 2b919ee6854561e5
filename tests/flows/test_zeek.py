"""States and byte counts against the logs that Zeek's own tests hold."""

from collections import defaultdict

from tests.traffic import Flows, pick

#: By capture and originator's port.
EXPLAINED = {
    ("globus-url-copy", 35391): "Zeek's GridFTP script stops reading this data channel; we read on to its close",
    ("tunnels_Teredo", 1577): "Zeek forgets a half-closed connection after 5 s, and logs the second FIN on its own",
    ("wikipedia", 80): "a lone SYN-ACK from port 80; Zeek calls its sender the originator, and we the responder",
}


def zeek_rows(log):
    lines = [line.split("\t") for line in log.read_text().splitlines()]
    names = next(cells[1:] for cells in lines if cells[0] == "#fields")
    rows = [dict(zip(names, cells, strict=True)) for cells in lines if not cells[0].startswith("#")]
    return [row for row in rows if row.get("proto") == "tcp" and row.get("tunnel_parents", "-") in ("-", "(empty)")]


def agrees(theirs, ours):
    """KDD has no SHR or RSTRH, and Zeek gives no sizes for a connection of one packet."""
    state = {"SHR": "OTH", "RSTRH": "OTH"}.get(theirs["conn_state"], theirs["conn_state"])
    sizes = zip(pick(theirs, "orig_bytes resp_bytes"), pick(ours, "src_bytes dst_bytes"), strict=True)
    return state == ours["flag"] and all(size == "-" or int(size) == counted for size, counted in sizes)


def test_tcp_connections_agree_with_zeek_except_where_explained(shared):
    total, differing = 0, []
    for log in sorted((shared / "captures/zeek-pairs").glob("*.conn.log")):
        name = log.name.removesuffix(".conn.log")
        ours = defaultdict(list)
        for row in Flows().of_file(next(log.parent.glob(f"{name}.pcap*"))):
            ours[pick(row, "src_ip src_port dst_ip dst_port")].append(row)
        for row in zeek_rows(log):
            total += 1
            ends = (row["id.orig_h"], int(row["id.orig_p"]), row["id.resp_h"], int(row["id.resp_p"]))
            if not any(agrees(row, each) for each in ours[ends]):
                differing.append((name, ends[1]))
    assert total == 143
    assert differing == list(EXPLAINED)
