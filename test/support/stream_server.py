"""A network camera on the loopback interface, whose link can be slowed or stalled."""

import socketserver
import threading
import time
from collections import deque
from contextlib import suppress

import cv2

from gesture_hri.simulation.sensor import Sensor
from support.media import encode_h264

CAPTURE_RATE = 30


class StreamServer(socketserver.ThreadingTCPServer):
    """Captures `image` at 30 fps, and queues every frame for each client without dropping any.

    Attributes:
        image: What the camera sees now, or a function that returns it.
        link_rate: Frames per second that reach a client; 0 stalls the link.
        frames_per_connection: The server closes a connection after this many.
    """

    daemon_threads = True

    def __init__(self, image, codec="mjpeg", is_single_client=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.image = image
        self.codec = codec
        self.link_rate = 1000
        self.frames_per_connection = 10**9
        self.connection_count = 0
        self.is_closed = False
        self.client_slots = threading.Semaphore(1 if is_single_client else 100)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/video"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.is_closed = True
        self.shutdown()
        super().server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(4096)
        with self.server.client_slots, suppress(ConnectionError):
            self.server.connection_count += 1
            if self.server.codec == "mjpeg":
                content_type = b"multipart/x-mixed-replace;boundary=frame"
                parts = map(_make_mjpeg_part, self._deliver_frames())
            else:
                content_type = b"application/octet-stream"
                parts = encode_h264(self._deliver_frames(), self.server.codec, preset="ultrafast")
            self.request.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: %s\r\n\r\n" % content_type)
            for part in parts:
                self.request.sendall(part)

    def _deliver_frames(self):
        server, queue, sent_count = self.server, deque(), 0
        sensor = Sensor(seed=server.connection_count)
        capture_time = send_time = time.monotonic()
        while not server.is_closed and sent_count < server.frames_per_connection:
            now = time.monotonic()
            while capture_time <= now:
                queue.append(server.image() if callable(server.image) else server.image)
                capture_time += 1 / CAPTURE_RATE
            if queue and (link_rate := server.link_rate) and send_time <= now:
                send_time = max(send_time + 1 / link_rate, now - 0.02)
                sent_count += 1
                yield sensor.capture(queue.popleft())
            else:
                time.sleep(0.005)


def _make_mjpeg_part(frame):
    jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
    return header + jpeg + b"\r\n"
