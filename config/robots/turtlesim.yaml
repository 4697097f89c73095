# turtlesim's first turtle. Its window is 11 units wide, so it needs more speed than a real robot.
/**/gesture_mapper:
  ros__parameters:
    cmd_vel_topic: turtle1/cmd_vel
    stamped: false
    gestures:
      thumb_up: {linear: {x: 1.5}}
      thumb_down: {linear: {x: -1.0}}
      thumb_left: {angular: {z: 1.5}}
      thumb_right: {angular: {z: -1.5}}
    max_linear: 2.0
    max_angular: 2.0
    linear_acceleration: 5.0
    angular_acceleration: 6.0
    steering_forward: 2.0
    steering_backward: 1.0
    steering_turn: 2.0
