"""A ROS domain in which demos, tests and benchmarks cannot reach a real robot."""

import os
import random
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from gesture_hri.errors import GestureError

# Settings that extend discovery to other machines.
_REMOTE_DISCOVERY_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)
# These honor ROS_AUTOMATIC_DISCOVERY_RANGE. rmw_zenoh does not: its sessions connect to the local
# router, which forwards to every machine that it is linked to. The first is ROS's default.
_ISOLATING_MIDDLEWARE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
# DDS assigns each domain 250 UDP ports from this one up; above 101 they are ephemeral ports.
_FIRST_PORT, _PORTS_PER_DOMAIN = 7400, 250
_DOMAINS = range(31, 102)


def isolate_ros_domain() -> int:
    """Move this process and its children to an unused domain on this machine, and return its id.

    Call this from a program's entry point, before importing rclpy, which loads the middleware.

    Raises:
        GestureError: No domain is free, or rclpy has loaded middleware that cannot be isolated.
    """
    middleware = os.environ.get("RMW_IMPLEMENTATION")
    if rclpy := sys.modules.get("rclpy"):
        middleware = rclpy.get_rmw_implementation_identifier()
    if middleware not in _ISOLATING_MIDDLEWARE:
        if rclpy:
            remedy = f"set RMW_IMPLEMENTATION={_ISOLATING_MIDDLEWARE[0]}"
            raise GestureError(f"{middleware} cannot be isolated from real robots; {remedy}")
        os.environ["RMW_IMPLEMENTATION"] = _ISOLATING_MIDDLEWARE[0]
    domain = _reserve_domain()
    for name in _REMOTE_DISCOVERY_VARIABLES:
        os.environ.pop(name, None)
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    return domain


def _reserve_domain() -> int:
    """Select a domain with no open port, and lock it until this process exits."""
    used_domains = {(port - _FIRST_PORT) // _PORTS_PER_DOMAIN for port in _list_udp_ports()}
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if domain in used_domains or str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        with socket.socket(socket.AF_UNIX) as lock:
            try:
                lock.bind(f"\0gesture_hri_domain_{domain}")
            except OSError:
                continue
            lock.detach()
        return domain
    raise GestureError(f"every ROS domain from {_DOMAINS[0]} to {_DOMAINS[-1]} is in use")


def _list_udp_ports() -> Iterator[int]:
    for table in Path("/proc/net").glob("udp*"):
        for line in table.read_text().splitlines()[1:]:
            yield int(line.split()[1].rpartition(":")[2], 16)
