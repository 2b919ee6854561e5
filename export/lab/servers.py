"""Debian's servers, configured for one scene. Each listens on all of its host's addresses."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from export.lab.addresses import bracketed
from export.lab.dice import Dice
from export.lab.host import Host, Service
from export.lab.sandbox import FOLDER, PASSWORD_HASH, USER, USER_ID, new_folder

PAGES = [f"/page{index}" for index in range(30)]
DOWNLOADS = [f"/download{index}" for index in range(6)]
# Made when the first sshd starts, and accepted by all.
AUTHORISED_KEY = FOLDER / "authorised"
NGINX_BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
SSH_CIPHERS = ("chacha20-poly1305@openssh.com", "aes128-ctr", "aes256-ctr", "aes128-gcm@openssh.com")
SSH_MACS = ("hmac-sha2-256-etm@openssh.com", "hmac-sha2-256", "hmac-sha2-512-etm@openssh.com", "hmac-sha2-512")
SSH_EXCHANGES = ("curve25519-sha256", "ecdh-sha2-nistp256", "diffie-hellman-group14-sha256")


@cache
def documents() -> Path:
    """Sparse files: pages of 100 bytes to 100 kB, and downloads of 0.3 to 3 MB."""
    folder = new_folder("documents")
    sizes = {name: 100 * 1.27**index for index, name in enumerate(PAGES)}
    sizes |= {name: 300_000 * 1.6**index for index, name in enumerate(DOWNLOADS)}
    for name, size in (sizes | {"/index.html": 615}).items():
        with (folder / name[1:]).open("wb") as file:
            file.truncate(int(size))
    return folder


@cache
def certificate(host: Host) -> tuple[Path, Path]:
    """A key and its certificate."""
    key, public = (folder := new_folder("tls")) / "key", folder / "certificate"
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    host.call([*request, "-subj", "/CN=lab.test", "-keyout", key, "-out", public])
    return key, public


def ssh_key(host: Host, kind: str = "ed25519") -> Path:
    key = new_folder("key") / "key"
    host.call(["ssh-keygen", "-q", "-t", kind, *(["-b", 2048] if kind == "rsa" else []), "-N", "", "-f", key])
    return key


def nginx(
    host: Host, dice: Dice, tls: bool = False, upstreams: Sequence[Service] = (), most_connections: int = 4096
) -> Service:
    """Serves the documents, or proxies to `upstreams`. /private needs a password; /submit and /login take a body."""
    dice, folder = dice.child("nginx"), new_folder("nginx")
    port = host.claim_port(dice, *((443, 443, 8443) if tls else (80, 80, 8080, 8000, 3000)))
    (folder / "users").write_text(f"{USER}:{PASSWORD_HASH}\n")
    secure = "ssl_certificate_key {}; ssl_certificate {};".format(*certificate(host)) if tls else ""
    pool = "".join(f"server {bracketed(upstream.address)}:{upstream.port};" for upstream in upstreams)
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in NGINX_BUFFERS)
    (folder / "conf").write_text(f"""
        daemon off; pid {folder}/pid; error_log stderr;
        events {{ worker_connections {most_connections}; }}
        http {{
            access_log off; sendfile on; root {documents()}; {temporary}
            keepalive_timeout {dice.random.choice((15, 65, 75))};
            {f"upstream pool {{ {pool} }}" if pool else ""}
            server {{
                listen {bracketed(host.wildcard)}:{port} {"ssl" * tls}; {secure}
                ssl_protocols TLSv1.2 {dice.random.choice(("", "TLSv1.3", "TLSv1.3"))};
                location / {{ {"proxy_pass http://pool;" if pool else ""} }}
                location /health {{ return 200 "ok"; }}
                location /private {{
                    auth_basic lab; auth_basic_user_file {folder}/users; try_files /page12 =404;
                }}
                location ~ ^/(submit|login) {{ proxy_pass http://unix:{folder}/application; }}
            }}
            server {{
                listen unix:{folder}/application;
                location /submit {{ return 200 "accepted"; }}
                location /login {{ access_log {folder}/log; return 403 "Login failed"; }}
            }}
        }}
    """)
    return replace(host.serve(["nginx", "-e", "stderr", "-c", folder / "conf"], folder, port), tls=tls)


def sshd(host: Host, dice: Dice, tries: Sequence[int] = (6, 6, 6, 10)) -> Service:
    dice, folder = dice.child("sshd"), new_folder("sshd")
    port = host.claim_port(dice, 22, 22, 22, 2222)
    if not AUTHORISED_KEY.exists():
        key = ssh_key(host, dice.random.choice(("ed25519", "ecdsa", "rsa")))
        shutil.copy(key, AUTHORISED_KEY)
        shutil.copy(key.with_suffix(".pub"), AUTHORISED_KEY.with_suffix(".pub"))
    _write_pam_service("sshd", delayed=True)
    (folder / "conf").write_text(f"""
        ListenAddress {bracketed(host.wildcard)}:{port}
        HostKey {ssh_key(host, dice.pick("host_key", ("ed25519", "ecdsa", "rsa")))}
        Ciphers {dice.pick("cipher", SSH_CIPHERS)}
        MACs {dice.random.choice(SSH_MACS)}
        KexAlgorithms {dice.random.choice(SSH_EXCHANGES)}
        UsePAM {"yes" if dice.chance("failure_delay", 0.5) else "no"}
        MaxAuthTries {dice.pick("tries", tries)}
        AuthorizedKeysFile {AUTHORISED_KEY}.pub
        KbdInteractiveAuthentication no
        StrictModes no
        MaxStartups 100
        PidFile none
    """)
    return host.serve([shutil.which("sshd"), "-D", "-e", "-f", folder / "conf"], folder, port)


def vsftpd(host: Host, dice: Dice) -> Service:
    dice, folder = dice.child("vsftpd"), new_folder("vsftpd")
    port = host.claim_port(dice, 21, 21, 2121)
    delayed = dice.chance("failure_delay", 0.5)
    _write_pam_service(pam_service := f"ftp{port}", delayed)
    settings = {
        "listen": "YES" if host.version == 4 else "NO",
        "listen_ipv6": "YES" if host.version == 6 else "NO",
        "listen_port": port,
        "local_enable": "YES",
        "anonymous_enable": "NO",
        "local_root": documents(),
        "pam_service_name": pam_service,
        "secure_chroot_dir": new_folder("empty"),
        "delay_failed_login": int(delayed),
        "max_login_fails": dice.pick("tries", (1, 3, 3, 10)),
        "max_per_ip": 0,
        "xferlog_enable": "YES",
        "vsftpd_log_file": folder / "log",
        # Its own sandboxes do not nest inside the lab's on every kernel.
        "seccomp_sandbox": "NO",
        "isolate": "NO",
        "isolate_network": "NO",
    }
    (folder / "conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return host.serve(["vsftpd", folder / "conf"], folder, port)


def redis(host: Host, dice: Dice) -> Service:
    port = host.claim_port(dice.child("redis"), 6379)
    command = ["redis-server", "--port", port, "--bind", host.wildcard, "--protected-mode", "no", "--save", ""]
    return host.serve(command, new_folder("redis"), port)


def postgres(host: Host, dice: Dice) -> Service:
    port, folder = host.claim_port(dice.child("postgres"), 5432), new_folder("postgres")
    os.chown(folder, USER_ID, USER_ID)
    as_user = ["setpriv", "--reuid", USER_ID, "--regid", USER_ID, "--clear-groups"]
    host.call([*as_user, "initdb", "--no-sync", "--no-locale", "-D", folder / "data"])
    (folder / "data/pg_hba.conf").write_text("host all all all trust\n")
    options = ["-h", host.wildcard, "-p", port, "-k", "", "-B", "8MB", "-c", "dynamic_shared_memory_type=mmap"]
    return host.serve([*as_user, "postgres", "-D", folder / "data", *options], folder, port)


def unbound(host: Host, dice: Dice, forwarders: Sequence[Service] = ()) -> Service:
    """Answers every name under `test.` itself, or forwards `zoneN.test.` to the Nth forwarder."""
    port, folder = host.claim_port(dice.child("unbound"), 53), new_folder("unbound")
    zones = "".join(
        f'forward-zone:\n name: "zone{index}.test."\n forward-addr: {forwarder.address}@{forwarder.port}\n'
        for index, forwarder in enumerate(forwarders)
    )
    records = ["A 192.0.2.1", "AAAA 2001:db8::1", f"TXT {'x' * dice.random.randrange(20, 250)}"]
    answers = 'local-zone: "test." redirect\n' + "".join(f'local-data: "test. 60 {record}"\n' for record in records)
    (folder / "conf").write_text(f"""
        server:
            port: {port}
            interface-automatic: yes
            do-ip{10 - host.version}: no
            access-control: {host.wildcard}/0 allow
            module-config: "iterator"
            username: ""
            chroot: ""
            pidfile: ""
            use-syslog: no
            local-zone: "." static
            {'local-zone: "test." transparent' if forwarders else answers}
        {zones}
    """)
    return host.serve(["unbound", "-d", "-c", folder / "conf"], folder, port, "udp")


def quic(host: Host, dice: Dice) -> Service:
    """HTTP/3 for the documents, on the host's first address only."""
    port = host.claim_port(dice.child("quic"), 443)
    command = ["gtlsserver", "-q", "-d", documents(), host.address, port, *certificate(host)]
    return replace(host.serve(command, new_folder("quic"), port, "udp"), tls=True)


def _write_pam_service(name: str, delayed: bool) -> None:
    rules = [f"auth required pam_unix.so {'' if delayed else 'nodelay'}"]
    rules += [f"{stage} required pam_permit.so" for stage in ("account", "session")]
    Path("/etc/pam.d", name).write_text("\n".join(rules) + "\n")
