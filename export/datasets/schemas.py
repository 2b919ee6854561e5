"""The columns of each known data set.

Only a column that is listed here can become a feature. That is what keeps out row numbers, addresses, source ports,
timestamps, query IDs, difficulty and second labels, whatever a copy calls them.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sensor.flows.catalogue import FEATURES

MIN_KNOWN_COLUMNS = 5


@dataclass(frozen=True)
class Schema:
    name: str
    features: tuple[str, ...]
    #: The features that are words, each with its known spellings.
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Features that the publisher leaves empty or infinite where they do not apply.
    gaps: tuple[str, ...] = ()
    #: Whether repeated rows are dropped by default.
    repeats: bool = False


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_SENSOR_WORDS = {name: feature.levels for name, feature in FEATURES.items() if feature.levels}

KDD = Schema(
    "NSL-KDD",
    _names("""
        duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins
        logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files
        num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
        srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
        dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
        dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
    """),
    {name: _SENSOR_WORDS[name] for name in ("protocol_type", "service", "flag")},
)
#: Told from NSL-KDD by the full stop after each label.
KDD_CUP = Schema("KDD Cup 99", KDD.features, KDD.words, repeats=True)

FLOWS = Schema("flowhawk flows", tuple(FEATURES), _SENSOR_WORDS)

UNSW = Schema(
    "UNSW-NB15",
    _names("""
        dur proto service state spkts dpkts sbytes dbytes rate sttl dttl sload dload sloss dloss sinpkt dinpkt sjit
        djit swin stcpb dtcpb dwin tcprtt synack ackdat smean dmean trans_depth response_body_len ct_srv_src
        ct_state_ttl ct_dst_ltm ct_src_dport_ltm ct_dst_sport_ltm ct_dst_src_ltm is_ftp_login ct_ftp_cmd
        ct_flw_http_mthd ct_src_ltm ct_srv_dst is_sm_ips_ports
    """),
    {"proto": (), "service": (), "state": ()},
    gaps=("is_ftp_login", "ct_ftp_cmd", "ct_flw_http_mthd"),
)

CIC = Schema(
    "CIC-IDS2017",
    _names("""
        destination_port protocol flow_duration total_fwd_packets total_backward_packets total_length_of_fwd_packets
        total_length_of_bwd_packets fwd_packet_length_max fwd_packet_length_min fwd_packet_length_mean
        fwd_packet_length_std bwd_packet_length_max bwd_packet_length_min bwd_packet_length_mean bwd_packet_length_std
        flow_bytes_s flow_packets_s flow_iat_mean flow_iat_std flow_iat_max flow_iat_min fwd_iat_total fwd_iat_mean
        fwd_iat_std fwd_iat_max fwd_iat_min bwd_iat_total bwd_iat_mean bwd_iat_std bwd_iat_max bwd_iat_min
        fwd_psh_flags bwd_psh_flags fwd_urg_flags bwd_urg_flags fwd_header_length bwd_header_length fwd_packets_s
        bwd_packets_s min_packet_length max_packet_length packet_length_mean packet_length_std packet_length_variance
        fin_flag_count syn_flag_count rst_flag_count psh_flag_count ack_flag_count urg_flag_count cwe_flag_count
        ece_flag_count down_up_ratio average_packet_size avg_fwd_segment_size avg_bwd_segment_size fwd_avg_bytes_bulk
        fwd_avg_packets_bulk fwd_avg_bulk_rate bwd_avg_bytes_bulk bwd_avg_packets_bulk bwd_avg_bulk_rate
        subflow_fwd_packets subflow_fwd_bytes subflow_bwd_packets subflow_bwd_bytes init_win_bytes_forward
        init_win_bytes_backward act_data_pkt_fwd min_seg_size_forward active_mean active_std active_max active_min
        idle_mean idle_std idle_max idle_min
    """),
    gaps=("flow_bytes_s", "flow_packets_s"),
    repeats=True,
)

#: Version 3 adds the last eight to version 2.
NETFLOW = Schema(
    "NetFlow",
    _names("""
        l4_dst_port protocol l7_proto in_bytes in_pkts out_bytes out_pkts tcp_flags client_tcp_flags server_tcp_flags
        flow_duration_milliseconds duration_in duration_out min_ttl max_ttl longest_flow_pkt shortest_flow_pkt
        min_ip_pkt_len max_ip_pkt_len src_to_dst_second_bytes dst_to_src_second_bytes retransmitted_in_bytes
        retransmitted_in_pkts retransmitted_out_bytes retransmitted_out_pkts src_to_dst_avg_throughput
        dst_to_src_avg_throughput num_pkts_up_to_128_bytes num_pkts_128_to_256_bytes num_pkts_256_to_512_bytes
        num_pkts_512_to_1024_bytes num_pkts_1024_to_1514_bytes tcp_win_max_in tcp_win_max_out icmp_type icmp_ipv4_type
        dns_query_type dns_ttl_answer ftp_command_ret_code src_to_dst_iat_min src_to_dst_iat_max src_to_dst_iat_avg
        src_to_dst_iat_stddev dst_to_src_iat_min dst_to_src_iat_max dst_to_src_iat_avg dst_to_src_iat_stddev
    """),
    gaps=("src_to_dst_second_bytes", "dst_to_src_second_bytes"),
)

SCHEMAS = (KDD, FLOWS, UNSW, CIC, NETFLOW)


def column_name(heading: str) -> str:
    """` Flow Bytes/s` is `flow_bytes_s`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def recognise(columns: Iterable[str]) -> Schema | None:
    names = set(columns)
    best = max(SCHEMAS, key=lambda schema: len(names.intersection(schema.features)))
    return best if len(names.intersection(best.features)) >= MIN_KNOWN_COLUMNS else None
