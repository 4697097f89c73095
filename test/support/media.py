"""Generated images, videos, bags and data sets."""

from fractions import Fraction

import cv2
import numpy as np

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.sources.frames import ReadOptions, read_frames
from gesture_hri.sources.inputs import find_sources


def render_hand(pose, **placement):
    """Return a frame with one rendered hand, or with none for None."""
    return render([PosedHand(pose, **{"size": 0.6, **placement})] if pose else [], 320, 240)


def render_shape(name, seed=0):
    """Return a white polygon on black, which needs no network to classify; `seed` shifts it."""
    x, y = 32 + np.random.default_rng(seed).integers(-2, 3, 2)
    image = np.zeros((64, 64, 3), np.uint8)
    corners = {
        "bar": [(-6, -24), (6, -24), (6, 24), (-6, 24)],
        "beam": [(-24, -6), (24, -6), (24, 6), (-24, 6)],
        "west": [(-24, 0), (22, -22), (22, 22)],
        "east": [(24, 0), (-22, -22), (-22, 22)],
    }[name]
    return cv2.fillPoly(image, [np.int32(corners) + np.int32([x, y])], (255, 255, 255))


def write_picture(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


def write_shapes(directory, names=("bar", "beam"), count=6):
    """Write a data set with a directory for each polygon."""
    for name in names:
        for index in range(count):
            write_picture(directory / name / f"{index}.png", render_shape(name, index))
    return directory


def write_video(path, frames, rate=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), rate, size)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def encode_h264(frames, container_format="mpegts", **options):
    """Yield the bytes of each frame at 30 fps and 1 Mbit/s, with a keyframe per second."""
    import av

    buffer = _AppendOnlyFile()
    with av.open(buffer, "w", container_format, options={"flush_packets": "1"}) as container:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "30", "threads": "1"} | options
        stream = container.add_stream("libx264", 30, options, bit_rate=10**6)
        for index, frame in enumerate(frames):
            if not index:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            video_frame = av.VideoFrame.from_ndarray(frame, "bgr24")
            video_frame.pts, video_frame.time_base = index, Fraction(1, 30)
            container.mux(stream.encode(video_frame))
            yield bytes(buffer)
            buffer.clear()


class _AppendOnlyFile(bytearray):
    def write(self, data):
        self.extend(data)


def transcode_h264(frames, **options):
    """Return `frames` as the receiver of an H.264 camera decodes them."""
    import av

    decoder = av.CodecContext.create("h264", "r")
    packets = [av.Packet(data) for data in encode_h264(frames, "h264", **options)]
    return [
        each.to_ndarray(format="bgr24") for packet in packets for each in decoder.decode(packet)
    ]


def write_bag(path, topics, storage="mcap", rate=10, compression=None):
    """`storage` is ros1, mcap or sqlite3. Topics ending in /compressed hold PNG, others rgb8.

    A frame given as bytes is written unchanged. `compression` is FILE, MESSAGE or STORAGE.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    path.parent.mkdir(parents=True, exist_ok=True)
    if storage == "ros1":
        store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
        serialize, sequence = store.serialize_ros1, {"seq": 0}
    else:
        store, plugin = get_typestore(Stores.ROS2_JAZZY), rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
        serialize, sequence = store.serialize_cdr, {}
    stamp = store.types["builtin_interfaces/msg/Time"](0, 0)
    header = store.types["std_msgs/msg/Header"](stamp=stamp, frame_id="", **sequence)
    with writer:
        for topic, frames in topics.items():
            is_compressed = topic.endswith("/compressed")
            message_type = "sensor_msgs/msg/" + ("CompressedImage" if is_compressed else "Image")
            connection = writer.add_connection(topic, message_type, typestore=store)
            for index, frame in enumerate(frames):
                message = store.types[message_type](
                    header,
                    *(_make_png_fields(frame) if is_compressed else _make_rgb8_fields(frame)),
                )
                writer.write(
                    connection, 10**18 + index * 10**9 // rate, serialize(message, message_type)
                )
    return path


def _make_png_fields(frame):
    data = frame if isinstance(frame, bytes) else cv2.imencode(".png", frame)[1].tobytes()
    return "png", np.frombuffer(data, np.uint8)


def _make_rgb8_fields(frame):
    height, width = frame.shape[:2]
    return height, width, "rgb8", 0, 3 * width, frame[..., ::-1].flatten()


def read_source(path, sequence=False, **options):
    """Return the frames and errors of the one source at `path`."""
    (source,) = find_sources(path, sequence=sequence)
    return list(read_frames(source, ReadOptions(**options)))


def assert_frames_equal(frames, expected, tolerance=0):
    """Compare `frames` with the `expected` images at 10 fps."""
    assert [frame.location.index for frame in frames] == list(range(len(expected)))
    assert np.allclose([frame.time for frame in frames], np.arange(len(expected)) / 10)
    for frame, image in zip(frames, expected, strict=True):
        assert frame.image.shape == image.shape
        assert cv2.absdiff(frame.image, image).mean() <= tolerance
