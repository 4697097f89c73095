# TurtleBot 4, whose top speed is 0.31 m/s. It takes TwistStamped.
/**/gesture_mapper:
  ros__parameters:
    cmd_vel_topic: cmd_vel
    stamped: auto
    gestures:
      thumb_up: {linear: {x: 0.2}}
    max_linear: 0.3
    max_angular: 1.2
    steering_forward: 0.3
    steering_turn: 1.2
