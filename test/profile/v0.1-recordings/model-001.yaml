/**/gesture_recognizer:
  ros__parameters:
    model: /home/me/.local/share/gesture_hri/recordings/model-001.npz
/**/gesture_mapper:
  ros__parameters:
    gestures:
      rock:
        linear:
          x: 0.15
      thumb_left:
        linear:
          x: -0.1
