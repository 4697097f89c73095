# TurtleBot3 Burger, whose top speed is 0.22 m/s. It takes TwistStamped.
# It keeps its last velocity indefinitely, so run the mapper on the robot itself.
/**/gesture_mapper:
  ros__parameters:
    cmd_vel_topic: cmd_vel
    stamped: auto
    max_linear: 0.22
    max_angular: 1.0
