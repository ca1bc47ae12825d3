"""A whole Swift cluster in one process: python3 -m anneal_lab.swift_node CONFIG.

The proxy and the three storage servers are Swift's own. With one replica on
one device, there is no work for the replicators and auditors.
"""

import configparser
import logging
import os
import sys

import eventlet
from swift.common import ring, utils, wsgi

STORAGE_SERVERS = ["account", "container", "object"]
DEVICE = "disk"


def write_ring(path: str, port: int) -> None:
    builder = ring.RingBuilder(part_power=2, replicas=1, min_part_hours=0)
    builder.add_dev(dict(region=1, zone=1, ip="127.0.0.1", port=port, device=DEVICE, weight=1))
    builder.rebalance()
    builder.get_ring().save(path)


def serve(app: object, port: int) -> None:
    eventlet.wsgi.server(
        eventlet.listen(("127.0.0.1", port)),
        app,
        utils.NullLogger(),
        protocol=wsgi.SwiftHttpProtocol,
        capitalize_response_headers=False,
    )


def main(path: str) -> None:
    config = configparser.ConfigParser(interpolation=None)
    config.read(path)
    ports = config["ports"]
    rings = config["DEFAULT"]["swift_dir"]

    utils.eventlet_monkey_patch()
    # Swift logs to syslog, and has no setting to do otherwise.
    utils.ThreadSafeSysLogHandler = lambda **_: logging.StreamHandler()
    utils.set_swift_dir(os.path.dirname(path))

    os.makedirs(os.path.join(config["DEFAULT"]["devices"], DEVICE), exist_ok=True)
    for name in STORAGE_SERVERS:
        write_ring(os.path.join(rings, f"{name}.ring.gz"), ports.getint(name))
        app = wsgi.loadwsgi.loadapp(f"config:{path}", name=name)
        eventlet.spawn(serve, app, ports.getint(name))
    serve(wsgi.loadapp(path), ports.getint("proxy"))


if __name__ == "__main__":
    main(sys.argv[1])
