"""Honest use of SSH, FTP and HTTP authentication."""

import asyncio
from base64 import b64encode
from dataclasses import replace

from export.lab import servers
from export.lab.clients import connect
from export.lab.dice import Dice
from export.lab.errors import LabError
from export.lab.host import Host, Service
from export.lab.normal.web import browser_headers, curl
from export.lab.sandbox import PASSWORD, USER, new_folder
from export.lab.scene import Scene
from export.lab.servers import AUTHORISED_KEY, DOWNLOADS, PAGES

CURL_LOGIN_DENIED = 67


def _ssh(service: Service, *options: object) -> list[object]:
    trusting = ["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR"]
    return ["ssh", "-F", "none", *trusting, "-p", service.port, "-l", USER, *options]


def _sessions(scene: Scene, dice: Dice, wrong_keys: int) -> None:
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 20), most_ms=150)
    service = servers.sshd(server, dice)
    keys = [servers.ssh_key(client, dice.random.choice(("ed25519", "ecdsa"))) for _ in range(wrong_keys)]
    identities = [word for key in (*keys, AUTHORISED_KEY) for word in ("-i", key)]
    varied = dice.chance("varied_commands", 0.5)

    async def session() -> None:
        task = f"sleep {dice.random.random() / 2:.2f}; head -c {dice.random.randrange(8000)} /dev/zero"
        target = dice.random.choice(server.addresses)
        await client.run([*_ssh(service, *identities), target, task if varied else "true"])

    scene.loads.repeat("SSH sessions", dice.load("sessions_per_s", 0.5, 5), session)


def ssh_automation(scene: Scene, dice: Dice) -> None:
    """Configuration management: a session for every small task."""
    _sessions(scene, dice, wrong_keys=0)


def ssh_many_keys(scene: Scene, dice: Dice) -> None:
    _sessions(scene, dice, dice.count("wrong_keys", 2, 5))


def backup(scene: Scene, dice: Dice) -> None:
    client, server = scene.client_and_server(dice, most_ms=40)
    service = servers.sshd(server, dice)
    shell = " ".join(map(str, _ssh(service, "-i", AUTHORISED_KEY, service.address)))
    store = new_folder("backup")
    store.chmod(0o777)
    source, target = f"{servers.documents()}/", f"{store}/copy"
    # The address is part of the remote shell, and `env` swallows the host name that rsync adds.
    ends = [source, f"env:{target}"] if dice.chance("push", 0.5) else [f"env:{source}", target]
    limit = f"--bwlimit={dice.load('kilobytes_per_s', 500, 20000):.0f}"
    command = ["rsync", "--recursive", "--ignore-times", "--whole-file", "--sparse", limit, "-e", shell, *ends]
    scene.loads.loop("backups", 3 / dice.intensity**2, lambda: client.run(command))


async def _fetch_files(client: Host, service: Service, paths: list[str]) -> None:
    """Extended passive mode: RFC 2428."""
    async with connect(client, service) as control:
        for line in ("", f"USER {USER}\r\n", f"PASS {PASSWORD}\r\n", "TYPE I\r\n"):
            await control.ask(line.encode())
        for path in paths:
            if not (offer := await control.ask(b"EPSV\r\n")).startswith(b"229"):
                raise LabError(f"EPSV gave {offer!r}")
            async with connect(client, replace(service, port=int(offer.split(b"|")[3]))) as data:
                await control.ask(f"RETR {path[1:]}\r\n".encode())
                await data.reader.read()
            await control.ask(b"")
        await control.ask(b"QUIT\r\n")


def ftp_mirror(scene: Scene, dice: Dice) -> None:
    """Passive FTP opens a connection to a new port for every file."""
    client, server = scene.client_and_server(dice, most_ms=60)
    service = servers.vsftpd(server, dice)
    files = round(dice.load("files", 20, 400))

    # curl takes up to 200 ms for each file, and other clients next to nothing.
    with_curl = dice.chance("curl", 1 / 3)

    async def mirror() -> None:
        paths = [*dice.random.choices(PAGES[:24], k=files), dice.random.choice(DOWNLOADS)]
        if with_curl:
            await client.run(curl("-u", f"{USER}:{PASSWORD}", urls=[service.url(path, "ftp") for path in paths]))
        else:
            await _fetch_files(client, service, paths)

    scene.loads.loop("FTP mirror", dice.number("pause_s", 2, 8), mirror)


def ftp_polling(scene: Scene, dice: Dice) -> None:
    """A login for every file, as cameras and batch jobs make them."""
    client, server = scene.client_and_server(dice, most_ms=100)
    url = servers.vsftpd(server, dice).url(dice.random.choice(["/", *PAGES]), "ftp")
    command = curl("-u", f"{USER}:{PASSWORD}", urls=[url])
    scene.loads.repeat("FTP logins", dice.load("logins_per_s", 0.5, 5), lambda: client.run(command))


def _basic(password: str) -> str:
    return f"Authorization: Basic {b64encode(f'{USER}:{password}'.encode()).decode()}\r\n"


def http_challenges(scene: Scene, dice: Dice) -> None:
    """Clients that send their password only after a 401, every time, as git and WebDAV do."""
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 8))
    site = servers.nginx(server, dice)
    reconnects = dice.chance("reconnects", 0.5)

    async def fetch() -> None:
        source = dice.random.choice(client.addresses)
        async with connect(client, site, source) as connection:
            await connection.http("/private", expect=401)
            if not reconnects:
                await connection.http("/private", _basic(PASSWORD))
                return
        async with connect(client, site, source) as connection:
            await connection.http("/private", _basic(PASSWORD))

    scene.loads.repeat("challenged requests", dice.load("requests_per_s", 1, 60), fetch)


def mistyped_passwords(scene: Scene, dice: Dice) -> None:
    """One user for each of SSH, FTP and HTTP, who gets it right at the second or third try."""
    client, server = scene.client_and_server(dice)
    shell, files, site = servers.sshd(server, dice), servers.vsftpd(server, dice), servers.nginx(server, dice)
    slips = dice.count("slips", 1, 2)

    async def over_ssh() -> None:
        typist = (folder := new_folder("typist")) / "askpass"
        answer = f"[ $(wc -l < {folder}/tries) -gt {slips} ] && echo {PASSWORD} || echo slip"
        typist.write_text(f"#!/bin/sh\necho >> {folder}/tries; sleep 1.5; {answer}\n")
        typist.chmod(0o755)
        asking = ["env", f"SSH_ASKPASS={typist}", "SSH_ASKPASS_REQUIRE=force"]
        await client.run([*asking, *_ssh(shell, "-tt", shell.address), "for i in 1 2 3 4 5; do ls /; sleep 1; done"])

    async def over_ftp() -> None:
        for _ in range(slips):
            await client.run(curl("-u", f"{USER}:slip", urls=[files.url("/", "ftp")]), accept=[CURL_LOGIN_DENIED])
            await asyncio.sleep(dice.random.uniform(1, 3))
        await client.run(curl("-u", f"{USER}:{PASSWORD}", urls=[files.url(page, "ftp") for page in PAGES[:3]]))

    async def over_http() -> None:
        for authorisation in ("", *[_basic("slip")] * slips, _basic(PASSWORD)):
            async with connect(client, site) as connection:
                expect = 200 if authorisation == _basic(PASSWORD) else 401
                await connection.http("/private", authorisation + browser_headers(dice.random), expect=expect)
            await asyncio.sleep(dice.random.uniform(1, 3))

    for name, login in (("SSH", over_ssh), ("FTP", over_ftp), ("HTTP", over_http)):
        scene.loads.loop(f"mistyped {name} password", 120, login, ramp_s=2)
