"""Call the services that gestures are mapped to, without waiting for them."""

from collections.abc import Iterable
from functools import partial

from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger


class TriggerClients:
    """One client per std_srvs/Trigger service, created early so that discovery is complete."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Client] = {}
        self._pending_calls: dict[str, Future] = {}

    def create_clients(self, services: Iterable[str]) -> None:
        for name in set(services) - set(self._clients):
            self._clients[name] = self._node.create_client(Trigger, name)

    def call_service(self, name: str) -> None:
        client, logger = self._clients[name], self._node.get_logger()
        if not client.service_is_ready():
            logger.warning(f"Cannot call {name}: no such std_srvs/Trigger service is running")
            return
        if name in self._pending_calls:
            logger.warning(f"{name} has not answered its last call")
            client.remove_pending_request(self._pending_calls[name])
        logger.info(f"Calling {name}")
        self._pending_calls[name] = client.call_async(Trigger.Request())
        self._pending_calls[name].add_done_callback(partial(self._log_response, name))

    def _log_response(self, name: str, call: Future) -> None:
        if self._pending_calls.get(name) is call:
            del self._pending_calls[name]
        response = call.result()
        if response.success:
            self._node.get_logger().info(f"{name} succeeded: {response.message}")
        else:
            self._node.get_logger().warning(f"{name} failed: {response.message}")
