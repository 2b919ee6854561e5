"""Web servers and their clients."""

import asyncio
from dataclasses import replace
from random import Random

from export.lab import servers
from export.lab.clients import connect
from export.lab.dice import Dice
from export.lab.host import Host, Service
from export.lab.scene import Scene
from export.lab.servers import DOWNLOADS, PAGES

CLOSE = "Connection: close\r\n"


def browser_headers(random: Random) -> str:
    return f"User-Agent: Mozilla/5.0\r\nAccept: */*\r\nCookie: id={'c' * random.randrange(20, 700)}\r\n"


async def browse(client: Host, site: Service, random: Random, source: str | None = None) -> None:
    """One of a browser's connections: a few requests and a wait, or a speculative one that is never used."""
    async with connect(client, site, source, reset=random.random() < 0.08) as connection:
        headers = browser_headers(random)
        for _ in range(random.choice((0, 1, 1, 1, 1, 2, 2, 3, 6))):
            if random.random() < 0.07:
                await connection.http("/gone", headers, expect=404)
            else:
                await connection.http(random.choice(PAGES[: random.choice((15, 20, 30))]), headers)
            await asyncio.sleep(random.expovariate(8))
        await asyncio.sleep(random.choice((0, 0, 0.5, 5, 12)) * random.random())


def visitors(scene: Scene, dice: Dice, site: Service, crowd: Host, rate: float) -> None:
    """Visits of one to six connections at once."""

    async def visit() -> None:
        source = dice.random.choice(crowd.addresses)
        width = dice.random.choice((1, 1, 1, 2, 2, 4, 6))
        await asyncio.gather(*(browse(crowd, site, dice.random, source) for _ in range(width)))

    scene.loads.repeat("visits", rate, visit)


def public_site(scene: Scene, dice: Dice) -> None:
    site = servers.nginx(scene.monitored, dice, tls=dice.chance("tls", 0.4))
    crowd = scene.strangers(dice, dice.count("clients", 20, 800), most_ms=300)
    visitors(scene, dice, site, crowd, dice.load("visits_per_s", 2, 40 if site.tls else 120))


def distant_clients(scene: Scene, dice: Dice) -> None:
    site = servers.nginx(scene.monitored, dice, tls=dice.chance("tls", 0.4))
    crowd = scene.strangers(dice, dice.count("clients", 1, 200), least_ms=350)
    visitors(scene, dice, site, crowd, dice.load("visits_per_s", 1, 30))


def _short_requests(scene: Scene, dice: Dice, client: Host, service: Service, rate: float) -> None:
    """A connection for each request, with replies of one size or of many."""
    pages = PAGES[:16] if dice.chance("mixed_sizes", 0.5) else [dice.random.choice(PAGES[:12])]
    body = bytes(dice.random.randrange(30, 2000)) if dice.chance("posts", 0.3) else b""
    headers = dice.random.choice(("", CLOSE)) + "User-Agent: application/1.0\r\n"
    reset = dice.chance("reset", 0.2)

    async def request() -> None:
        target = service.at(dice.random.choice(service.host.addresses))
        async with connect(client, target, dice.random.choice(client.addresses), reset=reset) as connection:
            await connection.http("/submit" if body else dice.random.choice(pages), headers, body)

    scene.loads.repeat("requests", rate, request)


def api_calls(scene: Scene, dice: Dice) -> None:
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 4))
    _short_requests(scene, dice, client, servers.nginx(server, dice), dice.load("requests_per_s", 30, 1200))


def reverse_proxy(scene: Scene, dice: Dice) -> None:
    """nginx opens a connection to a backend for every request. One backend may be down."""
    backend = servers.nginx(scene.neighbour(dice.count("backends", 1, 6)), dice.child("backend"))
    upstreams = [backend.at(address) for address in backend.host.addresses]
    if dice.chance("backend_down", 0.3):
        upstreams.append(replace(backend, port=backend.port + 1))
    proxy = servers.nginx(scene.monitored, dice, upstreams=upstreams)
    front = scene.peer(dice, dice.count("clients", 1, 100), most_ms=60)
    per_connection = dice.pick("requests_per_connection", (1, 5, 50))

    async def session() -> None:
        async with connect(front, proxy, dice.random.choice(front.addresses)) as connection:
            for _ in range(per_connection):
                await connection.http(dice.random.choice(PAGES[:18]))
                await asyncio.sleep(dice.random.expovariate(50))

    scene.loads.repeat("proxied sessions", dice.load("requests_per_s", 60, 1000) / per_connection, session)


def _scattered_sites(scene: Scene, dice: Dice, count: int, dead_share: float) -> list[Service]:
    """Some time out and some refuse."""
    internet = scene.strangers(dice, count, least_ms=30, most_ms=400)
    live = [servers.nginx(internet, dice.child("plain")), servers.nginx(internet, dice.child("secure"), tls=True)]
    dead = internet.addresses[: int(count * dead_share)]
    internet.silence(dead[::2])
    if refusing := dead[1::2]:
        internet.filter("input", f"IP daddr {{ {', '.join(refusing)} }} meta l4proto tcp reject with tcp reset")
    return [dice.random.choice(live).at(address) for address in internet.addresses]


def crawler(scene: Scene, dice: Dice) -> None:
    sites = _scattered_sites(scene, dice, dice.count("sites", 40, 600), dice.number("dead_share", 0.05, 0.3))
    timeout_s = dice.random.uniform(2, 8)

    async def fetch() -> None:
        async with connect(scene.monitored, dice.random.choice(sites), timeout_s=timeout_s) as connection:
            await connection.http("/robots.txt", expect=404)
            for _ in range(dice.random.randrange(3)):
                await connection.http(dice.random.choice(PAGES[:26]))

    scene.loads.repeat("fetches", dice.load("fetches_per_s", 4, 80), fetch)


def browser(scene: Scene, dice: Dice) -> None:
    """Each page pulls from dozens of hosts within a second or two."""
    sites = _scattered_sites(scene, dice, 250, dice.number("dead_share", 0.005, 0.08))
    width = round(dice.load("hosts_per_page", 12, 90))

    async def part(site: Service) -> None:
        await asyncio.sleep(dice.random.expovariate(2))
        await browse(scene.monitored, site, dice.random)

    async def page() -> None:
        parts = [site for site in dice.random.sample(sites, width) for _ in range(dice.random.choice((1, 1, 2, 6)))]
        outcomes = await asyncio.gather(*map(part, parts), return_exceptions=True)
        if all(outcomes):
            raise next(outcome for outcome in outcomes if outcome)

    scene.loads.repeat("pages", 1 / dice.number("page_every_s", 6, 15), page, steady=True)


def package_updates(scene: Scene, dice: Dice) -> None:
    mirror = servers.nginx(scene.strangers(dice, 3, most_ms=120), dice, tls=dice.chance("tls", 0.4))
    limit = f"{dice.load('kilobytes_per_s', 300, 8000):.0f}k"

    async def update() -> None:
        site = mirror.at(dice.random.choice(mirror.host.addresses))
        paths = [*dice.random.sample(PAGES, 12), "/Translation-xx", *dice.random.sample(DOWNLOADS, 2)]
        await scene.monitored.run(curl("--limit-rate", limit, urls=[site.url(path) for path in paths]))

    scene.loads.loop("updates", 4 / dice.intensity**2, update, workers=dice.count("downloaders", 1, 2))


def quic(scene: Scene, dice: Dice) -> None:
    client, server = scene.client_and_server(dice)
    site = servers.quic(server, dice)
    heavy = dice.chance("downloads", 0.5)

    async def fetch() -> None:
        paths = dice.random.sample(PAGES, dice.random.randrange(1, 8))
        if heavy and dice.random.random() < 0.25:
            paths.append(dice.random.choice(DOWNLOADS))
        options = ["-q", "--exit-on-all-streams-close", "--timeout=5s"]
        await client.run(["gtlsclient", *options, site.address, site.port, *map(site.url, paths)])

    scene.loads.repeat("QUIC fetches", dice.load("fetches_per_s", 0.4, 4), fetch)


def curl(*options: object, urls: list[str]) -> list[object]:
    transfers = [word for url in urls for word in ("-o", "/dev/null", url)]
    return ["curl", "--silent", "--show-error", "--insecure", "--globoff", *options, *transfers]
