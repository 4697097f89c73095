from importlib.util import find_spec

import pytest

from gesture_hri.startup.isolation import isolate_ros_domain

# Without ROS, `pytest test` runs the tests that need none.
collect_ignore_glob = [] if find_spec("rclpy") else ["*"]
# No test may reach a real robot. This must precede the import of rclpy.
DOMAIN_ID = isolate_ros_domain()


@pytest.fixture
def harness():
    from support.ros_harness import RosTestHarness

    with RosTestHarness() as harness:
        yield harness
