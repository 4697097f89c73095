# Gestures as one input of twist_mux: above navigation (usually 10), below a joystick (100).
# Give this file to twist_mux too, after its own parameter file.
/**/gesture_mapper:
  ros__parameters:
    cmd_vel_topic: gesture_vel
    stamped: auto

/**/twist_mux:
  ros__parameters:
    topics:
      gestures:
        topic: gesture_vel
        timeout: 0.5
        priority: 50
