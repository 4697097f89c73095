"""Print each gesture once, from a webcam or a video: python print_gestures.py [SOURCE]"""

import sys

import cv2

from gesture_hri import Pipeline


def main(source: str = "0") -> None:
    is_live = source.isdecimal()
    capture = cv2.VideoCapture(int(source) if is_live else source)
    if not capture.isOpened():
        sys.exit(f"cannot open {source}")
    pipeline = Pipeline()
    while (frame := capture.read()[1]) is not None:
        # A file is read faster than it was recorded, so its frames need their own times.
        time = None if is_live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        for event in pipeline.stream(frame, time).events:
            if event.phase != "end":
                print(f"hand {event.hand_id}: {event.label}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
