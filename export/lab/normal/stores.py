"""Databases, and connections that stay open."""

import asyncio
import socket

from export.lab import servers
from export.lab.clients import Connection, connect
from export.lab.dice import Dice
from export.lab.listeners import tcp_server
from export.lab.normal.web import browser_headers
from export.lab.sandbox import USER, new_folder
from export.lab.scene import Scene

END_OF_HEAD = b"\r\n\r\n"
UPGRADE = "Upgrade: websocket\r\nConnection: Upgrade\r\n"


def redis_calls(scene: Scene, dice: Dice) -> None:
    """A connection for every few commands, as PHP makes them."""
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 3), most_ms=30)
    cache = servers.redis(server, dice)
    most_commands, value_bytes = dice.count("commands", 1, 5), dice.count("value_bytes", 5, 2000)

    async def call() -> None:
        async with connect(client, cache, dice.random.choice(client.addresses)) as connection:
            for _ in range(dice.random.randint(1, most_commands)):
                key = b"key%d" % dice.random.randrange(1000)
                await connection.ask(dice.random.choice((b"GET %s\r\n" % key, b"SET %s %s\r\n" % (key, value))))

    value = b"v" * value_bytes
    scene.loads.repeat("Redis calls", dice.load("connections_per_s", 30, 1200), call)


def redis_stream(scene: Scene, dice: Dice) -> None:
    """Thousands of small packets a second in a few connections."""
    client, server = scene.client_and_server(dice, most_ms=10)
    cache = servers.redis(server, dice)
    rate = dice.load("commands_per_s", 100, 3000)
    workers = dice.count("connections", 1, 8)

    async def work() -> None:
        async with connect(client, cache) as connection:
            for _ in range(100_000):
                for _ in range(10):
                    await connection.ask(b"INCR counter\r\n")
                await asyncio.sleep(10 * workers / rate)

    scene.loads.loop("Redis commands", 1, work, workers)


def postgres_clients(scene: Scene, dice: Dice) -> None:
    """pgbench, over a pool or with a connection for each transaction."""
    client, server = scene.client_and_server(dice, most_ms=20)
    database = servers.postgres(server, dice)
    script = new_folder("pgbench") / "query.sql"
    script.write_text("\\set size random(10, 3000)\nSELECT repeat('x', :size);\n")
    command = ["pgbench", "-n", "-f", script, "-h", database.address, "-p", database.port, "-U", USER, "-T", 20]
    if dice.chance("reconnects", 0.6):
        command += ["-C", "-c", 4, "-R", dice.load("transactions_per_s", 5, 80)]
    else:
        command += ["-c", dice.count("pool", 5, 60), "-R", dice.load("transactions_per_s", 5, 800)]
    scene.loads.loop("pgbench", 0.5, lambda: client.run([*command, "postgres"]))


def idle_pool(scene: Scene, dice: Dice) -> None:
    """Opened at once. Then silent, or kept alive by TCP or by a ping."""
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 4), most_ms=30)
    over_http = dice.chance("http", 0.3)
    service = servers.nginx(server, dice) if over_http else servers.redis(server, dice)
    upkeep = dice.pick("upkeep", ("unused", "silent", "keepalive", "ping", "ping"))
    every_s = dice.count("every_s", 3, 14)

    async def hold() -> None:
        async with connect(client, service, dice.random.choice(client.addresses)) as connection:
            if upkeep == "keepalive":
                stream = connection.writer.get_extra_info("socket")
                stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, every_s)
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, every_s)
            for _ in range({"unused": 0, "ping": 900}.get(upkeep, 1)):
                await (connection.http("/health") if over_http else connection.ask(b"PING\r\n"))
                await asyncio.sleep(every_s * dice.random.uniform(0.9, 1.05))
            await connection.reader.read()

    scene.loads.loop("pool", 2, hold, round(dice.load("connections", 30, 600)), dice.number("ramp_s", 0.1, 5))


def websockets(scene: Scene, dice: Dice) -> None:
    """After the upgrade: the client's pings, the server's pushes, or a client that reports and gets no reply."""
    count = round(dice.load("connections", 30, 600))
    client, server = scene.client_and_server(dice, dice.pick("peers", (1, 3, count)))
    talker = dice.pick("talker", ("both", "both", "server", "client"))
    every_s = dice.number("every_s", 2, 30)

    async def chat(connection: Connection, opcode: int, mask: bytes, most_bytes: int) -> None:
        while not connection.writer.is_closing():
            await asyncio.sleep(every_s * dice.random.uniform(0.7, 1.3))
            size = dice.random.randrange(most_bytes)
            connection.writer.write(bytes([opcode, size | 0x80 * bool(mask)]) + mask + b"m" * size)

    async def accept(connection: Connection) -> None:
        await connection.reader.readuntil(END_OF_HEAD)
        key = "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
        connection.writer.write(f"HTTP/1.1 101 Switching Protocols\r\n{UPGRADE}{key}\r\n\r\n".encode())
        if talker == "server":
            await chat(connection, 0x81, b"", 125)
        while frame := await connection.reader.read(4096):
            if talker == "both":
                connection.writer.write(bytes([0x8A, frame[1] & 0x7F]) + frame[6:])

    service = tcp_server(scene, server, server.claim_port(dice, 80, 8080, 3000), accept)

    async def join() -> None:
        async with connect(client, service, dice.random.choice(client.addresses)) as connection:
            key = "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n"
            await connection.http("/socket", UPGRADE + key + browser_headers(dice.random), expect=101)
            if talker != "server":
                await chat(connection, *((0x89, bytes(4), 8) if talker == "both" else (0x81, bytes(4), 125)))
            while await connection.reader.read(4096):
                pass

    scene.loads.loop("websockets", 2, join, count, dice.number("ramp_s", 0.5, 8))


def long_polls(scene: Scene, dice: Dice) -> None:
    """A whole request, and a reply that comes many seconds later."""
    count = round(dice.load("connections", 20, 500))
    client, server = scene.client_and_server(dice, dice.pick("peers", (1, 5, count)))
    hold_s = dice.number("hold_s", 5, 28)
    polls_per_connection = dice.pick("polls_per_connection", (1, 100))

    async def answer(connection: Connection) -> None:
        while await connection.reader.readuntil(END_OF_HEAD):
            await asyncio.sleep(min(hold_s, dice.random.expovariate(0.5 / hold_s)))
            size = dice.random.choice((2, 2, 90, 400))
            connection.writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (size, bytes(size)))

    service = tcp_server(scene, server, server.claim_port(dice, 80, 8080, 8500), answer)

    async def poll() -> None:
        async with connect(client, service, dice.random.choice(client.addresses)) as connection:
            headers = browser_headers(dice.random)
            for _ in range(polls_per_connection):
                await connection.http("/events?wait=30", headers)

    scene.loads.loop("long polls", 0.05, poll, count, dice.number("ramp_s", 0.5, 6))
