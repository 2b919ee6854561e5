# flowhawk's settings. Each line like `#key: value` shows a default; remove the # to change it.
# Afterwards: `flowhawk check-config`, then `systemctl reload flowhawk`.
# Relative paths start from this file's folder.

# ---- Capture ----

# Interfaces to watch, such as [ens3, wg0]. Empty follows the default route. One that is absent is waited for.
#interfaces: []

# Also capture what is addressed to other hosts, as on a mirror port.
#promiscuous: false

# Capture only this, in tcpdump syntax, such as "not port 873". Keep both directions of a connection, or it will
# look unanswered.
#filter: ""

# The kernel's buffer for each interface, in MB. A larger one rides out longer bursts.
#ring_mb: 16

# ---- Detection ----

# A bundled model, `live` or `nsl-kdd`, or the folder of your own.
#model: live

# A connection is flagged from this score up, above 0 and at most 1. null takes the model's own threshold.
#threshold: null

# The networks that are yours, such as [10.0.0.0/8, "2001:db8::/32"]. An attack that comes from them is graver.
# Empty means this host's own addresses.
#local_networks: []

# Flagged connections that match all the conditions of a rule raise no alert. Each condition is a value or a list.
#allow: []
# For example:
#     allow:
#       - source: 192.0.2.50            # addresses or networks, IPv4 or IPv6
#         destination: 192.0.2.0/24
#         port: [22, 8000-8100]         # of the destination
#         class: probe                  # probe, dos, r2l, u2r or attack
#         comment: the monitoring server
#         expires: 2030-06-30           # a date, to its end in UTC, or a time such as 2030-06-30T18:00:00Z

# The most alerts a minute at each severity. The rest are counted in the metrics.
#alerts_per_minute: 60

# ---- Outputs ----

# Syslog receivers. null means unix:///dev/log, unless `journal` or `stdout` is on; [] means none.
#syslog: null
# For example, with each key's default:
#     syslog:
#       - url: tls://siem.example.org:6514    # or unix:///path, udp://host:514 or tcp://host:514
#         format: json                        # or cef
#         facility: local0                    # to local7; or user, daemon, auth or authpriv
#         framing: counted                    # or newline, which over TLS is not standard
#         cee: false                          # put @cee: before the JSON
#         ca_file: null                       # PEM; null trusts the system's authorities
#         cert_file: null                     # PEM, if the receiver asks for a client certificate
#         key_file: null                      # PEM without a password, unless the key is in cert_file
#         verify: true                        # check the receiver's certificate and name

# Write alerts to the systemd journal in words, with each field as a journal field.
#journal: false

# Write alerts to standard output, as JSON lines.
#stdout: false

# How many alerts wait for each output while its receiver is away. Past that, the oldest are lost, and counted.
#queue_alerts: 5000

# Where Prometheus and `flowhawk status` find the sensor. It asks for no password. "" turns it off.
#metrics_address: 127.0.0.1:10946

#history:
#  # The SQLite file that `flowhawk alerts` and the dashboard read. "" keeps no history.
#  path: /var/lib/flowhawk/history.db
#  # Its greatest size; the oldest entries make room.
#  max_mb: 64

# The dashboard reads these when it starts: `systemctl restart flowhawk-dashboard`.
#dashboard:
#  address: 127.0.0.1:10947
#  # A file whose first line is the password. It is needed on any address but loopback.
#  password_file: null
#  # Further host names by which browsers reach it.
#  hosts: []

# ---- Memory ----

# The entries in each table. A full table ends its oldest entries early. Changing these takes a restart.
#limits:
#  # Connections followed at once.
#  connections: 65536
#  # For each of the tables that count recent behaviour by source, target and port.
#  tallies: 32768
#  # Destination hosts whose last connections are remembered.
#  hosts: 1024
#  # Fragmented datagrams being put together.
#  fragments: 4096
#  # Incidents, including those with too little evidence for an alert so far.
#  incidents: 4096
