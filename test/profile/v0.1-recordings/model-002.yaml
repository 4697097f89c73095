/**/gesture_recognizer:
  ros__parameters:
    model: /home/me/.local/share/gesture_hri/recordings/model-002.npz
/**/gesture_mapper:
  ros__parameters:
    gestures:
      three:
        angular:
          z: -0.6
      thumb_down:
        action: stop
