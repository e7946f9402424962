"""What HTTP adds to one sentence, and what batching gains with many clients.

    pip install ".[benchmarks]"
    python benchmarks/serving.py CORPUS [-m MODEL] [--threads N]

It starts `ungloss serve` on loopback, and sends the corpus's test sentences, one in each request, over connections that
stay open. The clients are bare sockets, so that little of what is measured is a client library's own time. Every answer
is compared with that of the Python call.
"""

import argparse
import asyncio
import json
import re
import statistics
import sys
import time
from dataclasses import asdict

from machine import processor
from timing import serving

import ungloss

CLIENTS, ROUNDS = 32, 3


async def ask(connection, model, line):
    reader, writer = connection
    body = json.dumps({"model": model, "glosses": [line]}).encode()
    writer.write(b"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    head = await reader.readuntil(b"\r\n\r\n")
    return json.loads(await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1])))["translations"][0]


async def latencies(port, model, lines):
    """Milliseconds for each sentence, in Python and then over HTTP, so that both meet the same state of the machine."""
    connection, pairs = await asyncio.open_connection("127.0.0.1", port), []
    for line in lines:
        start = time.perf_counter()
        model.translate(line)
        between = time.perf_counter()
        await ask(connection, model.name, line)
        pairs.append((1000 * (between - start), 1000 * (time.perf_counter() - between)))
    connection[1].close()
    return pairs


async def throughput(port, name, expected, clients):
    """Sentences a second. Each client sends its next request as soon as it has an answer."""
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(clients)]
    waiting = iter(expected)

    async def client(connection):
        for line, answer in waiting:
            if await ask(connection, name, line) != answer:
                sys.exit(f"The server's answer differs from Python's for: {line}")
        connection[1].close()

    start = time.perf_counter()
    await asyncio.gather(*map(client, connections))
    return len(expected) / (time.perf_counter() - start)


async def measure(port, model, lines):
    expected = list(zip(lines, map(asdict, model.translate(lines)), strict=True))
    await throughput(port, model.name, expected[:64], CLIENTS)  # To warm up.
    pairs = await latencies(port, model, lines)
    python, http = map(statistics.median, zip(*pairs, strict=True))
    added = statistics.median(over_http - direct for direct, over_http in pairs)
    print(f"Median for one sentence: Python {python:.2f} ms, HTTP {http:.2f} ms, added by HTTP {added:.2f} ms")
    rounds = [[await throughput(port, model.name, expected, count) for count in (1, CLIENTS)] for _ in range(ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    print(f"Sentences a second: one client {one:.0f}, {CLIENTS} clients {many:.0f}, ratio {many / one:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-m", "--model", default="dgs-weather")
    parser.add_argument("--threads", type=int, help="default: the server's")
    args = parser.parse_args()
    lines = [example.gloss for example in ungloss.read_corpus(args.corpus).test]
    model = ungloss.load(args.model, threads=args.threads)
    print(f"{processor()}; {model.name}, {model.engine.threads} threads, {len(lines)} sentences")
    with serving("-m", args.model, "--threads", str(model.engine.threads)) as port:
        asyncio.run(measure(port, model, lines))


if __name__ == "__main__":
    main()
