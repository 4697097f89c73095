"""An executor with a low cost per message."""

import time
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription
from rclpy.timer import Timer

_FULL_PASS_PERIOD_S = 1.0


class WaitSetExecutor(SingleThreadedExecutor):
    """Reuses one wait set for a single node whose entities change only in its own callbacks.

    rclpy's executor rebuilds its wait set, QoS events included, twice per callback, which costs
    more than the mapper's and the recognizer's own work. This one runs subscriptions, timers and
    guard conditions directly, and leaves the rest to a pass of rclpy's. rclpy's EventsExecutor is
    no alternative: it lacks guard conditions, and can crash when a subscription is destroyed.
    """

    _entity_counts: tuple[int, ...] = ()
    _full_pass_time = 0.0

    def spin_once(self, timeout_sec: Any = None) -> None:
        """Wait for work, or at most until the next full pass, and run all that is ready."""
        (node,) = self.get_nodes()
        timers, subscriptions = list(node.timers), list(node.subscriptions)
        guards, clients, services = list(node.guards), list(node.clients), list(node.services)
        counts = len(subscriptions), len(guards) + 1, len(timers), len(clients), len(services)
        if counts != self._entity_counts:
            self._entity_counts = counts
            self._wait_set = rclpy_implementation.WaitSet(*counts, 0, self.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for entities, add_handle in (
            (subscriptions, wait_set.add_subscription),
            ((*guards, self._guard), wait_set.add_guard_condition),
            (timers, wait_set.add_timer),
            (clients, wait_set.add_client),
            (services, wait_set.add_service),
        ):
            for entity in entities:
                add_handle(entity.handle)
        wait_set.wait(int(_FULL_PASS_PERIOD_S * 1e9))

        for index, subscription in enumerate(subscriptions):
            if wait_set.is_ready("subscription", index):
                _run_callback(self._take_subscription(subscription))
        for index, timer in enumerate(timers):
            with suppress(InvalidHandle):  # An earlier callback may have reset or destroyed it.
                if wait_set.is_ready("timer", index) and timer.is_ready():
                    _run_callback(self._take_timer(timer))
        for index, guard in enumerate(guards):
            if wait_set.is_ready("guard_condition", index):
                guard.callback()
        if (
            wait_set.is_ready("guard_condition", len(guards))
            or (clients and wait_set.get_ready_entities("client"))
            or wait_set.get_ready_entities("service")
            or time.monotonic() >= self._full_pass_time
        ):
            self._run_full_pass()

    def can_execute(self, entity: Any) -> bool:
        """Exclude from the full pass what `spin_once` runs itself."""
        return not isinstance(entity, Subscription | Timer) and super().can_execute(entity)

    def _run_full_pass(self) -> None:
        self._full_pass_time = time.monotonic() + _FULL_PASS_PERIOD_S
        with suppress(TimeoutException):
            while True:
                handler, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                handler()
                handler.result()  # Raises the callback's exception.


def _run_callback(make_coroutine: Any) -> None:
    """Run what one of rclpy's `_take_*` methods returned; the callbacks here never await."""
    if make_coroutine is not None:
        with suppress(StopIteration):
            make_coroutine().send(None)
