# Every parameter of every node. Copy what you want to change into a file of your own and pass it
# as params_file; docs/interface.md describes each one.

/**/gesture_mapper:
  ros__parameters:
    # A label that is not listed stops the robot. In place of a velocity, a gesture may have
    # {action: stop}, {action: release}, {action: next_gear} or {service: NAME}.
    gestures:
      thumb_up: {linear: {x: 0.15}}
      thumb_down: {linear: {x: -0.10}}
      thumb_left: {angular: {z: 0.6}}
      thumb_right: {angular: {z: -0.6}}
    gears: [1.0, 0.5]

    max_linear: 0.22
    max_angular: 1.0
    linear_acceleration: 0.5
    angular_acceleration: 2.0

    cmd_vel_topic: cmd_vel
    stamped: auto
    frame_id: base_link

    engage_label: palm
    stop_label: palm
    engage_time: 0.5
    hold_time: 0.15
    action_time: 0.5
    label_timeout: 0.24
    no_hand_timeout: 2.0
    idle_timeout: 5.0
    disabled_file: ""

    steering: false
    steering_label: point
    steering_forward: 0.22
    steering_backward: 0.1
    steering_turn: 1.0
    camera_fixed: false

/**/gesture_recognizer:
  ros__parameters:
    classifier: l12
    model: ""

/**/gesture_preprocessor:
  ros__parameters:
    image_topic: auto
    camera: ""
    mirror: false
    rotate: 0
    networks_dir: ""
    allow_still_frames: false
    max_delay: 0.5
    region: [0.0, 0.0, 1.0, 1.0]
    threshold: 25

/**/gesture_console:
  ros__parameters:
    host: 127.0.0.1
    port: 8765
    recordings: ""
