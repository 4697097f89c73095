"""Readers for the storage files of a bag, including files that a crash left truncated.

rosbag2's metadata.yaml is never read: it repeats what the storage files hold, and is missing or
incomplete after a crash or `ros2 bag reindex`. This module needs the `bags` extra.
"""

import io
import shutil
import sqlite3
import struct
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple, Protocol

import lz4.frame
from rosbags import rosbag1, rosbag2

from gesture_hri.files import write_atomically

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 3, 4, 5, 6


class Channel(NamedTuple):
    topic: str
    message_type: str


# The channel, the time of recording in nanoseconds, and the serialized message.
type Message = tuple[Channel, int, bytes]


class Storage(Protocol):
    """One open storage file."""

    message_counts: Counter[Channel]
    is_truncated: bool

    def read_messages(self, channels: Collection[Channel]) -> Iterator[Message]:
        """Yield the messages of `channels` in the order of recording."""


def open_storage(path: Path, stack: ExitStack) -> Storage:
    """Open a .bag, .mcap or .db3 file, or one with .zstd appended; `stack` releases it."""
    suffix = path.suffix.lower()
    if suffix == ".zstd":
        copy = Path(stack.enter_context(TemporaryDirectory()), path.stem)
        with (
            zstd.open(path) as source,
            write_atomically(copy) as temporary,
            temporary.open("wb") as target,
            suppress(EOFError),
        ):
            while block := source.read1():
                target.write(block)
        return open_storage(copy, stack)
    if suffix == ".bag":
        return _IndexedStorage(rosbag1.Reader(path), stack)
    if suffix == ".db3":
        return _SqliteStorage(path, stack)
    with path.open("rb") as file:
        header = file.read(8)
        file.seek(-len(header), io.SEEK_END)
        if header == _MCAP_MAGIC != file.read():
            return _TruncatedMcapStorage(path)
    return _IndexedStorage(rosbag2.Reader.STORAGE_PLUGINS[".mcap"](path), stack)


def decompress_message(data: bytes) -> bytes:
    """Undo `--compression-mode message`; a CDR header never starts with Zstandard's magic."""
    return zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data


class _IndexedStorage:
    is_truncated = False

    def __init__(self, reader: Any, stack: ExitStack) -> None:
        reader.open()
        stack.callback(reader.close)
        self._reader = reader
        self.message_counts: Counter[Channel] = Counter()
        for connection in reader.connections:
            self.message_counts[Channel(connection.topic, connection.msgtype)] += (
                connection.msgcount
            )

    def read_messages(self, channels: Collection[Channel]) -> Iterator[Message]:
        connections = [c for c in self._reader.connections if (c.topic, c.msgtype) in channels]
        if connections:  # rosbags reads every connection when given none.
            for connection, nanoseconds, data in self._reader.messages(connections):
                yield Channel(connection.topic, connection.msgtype), nanoseconds, data


class _SqliteStorage:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        journals = [path.with_name(path.name + suffix) for suffix in ("-wal", "-journal")]
        if journals := [each for each in journals if each.exists() and each.stat().st_size]:
            # Replaying a journal writes to the database, so it is done on a copy.
            directory = Path(stack.enter_context(TemporaryDirectory()))
            for each in path, *journals:
                shutil.copyfile(each, directory / each.name)
            uri = (directory / path.name).as_uri()
        else:
            uri = f"{path.resolve().as_uri()}?immutable=1"
        self._database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        # This also makes SQLite open a file that is shorter than its header declares.
        self._database.execute("PRAGMA writable_schema = ON")
        topics = self._database.execute("SELECT id, name, type FROM topics")
        self._channels = {topic_id: Channel(*fields) for topic_id, *fields in topics}
        self.is_truncated = False
        rows = self._select_messages("topic_id", self._channels)
        self.message_counts = Counter(self._channels[topic_id] for (topic_id,) in rows)

    def read_messages(self, channels: Collection[Channel]) -> Iterator[Message]:
        topic_ids = [key for key, channel in self._channels.items() if channel in channels]
        rows = self._select_messages("topic_id, timestamp, data", topic_ids)
        return ((self._channels[topic_id], timestamp, data) for topic_id, timestamp, data in rows)

    def _select_messages(self, columns: str, topic_ids: Collection[int]) -> Iterator[Any]:
        placeholders = ", ".join("?" * len(topic_ids))
        query = f"SELECT {columns} FROM messages WHERE topic_id IN ({placeholders}) ORDER BY id"
        try:
            yield from self._database.execute(query, tuple(topic_ids))
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_IOERR_SHORT_READ,
            ):
                raise
            self.is_truncated = True


class _TruncatedMcapStorage:
    """Scans an MCAP file that lacks its footer, and therefore its index."""

    is_truncated = True

    def __init__(self, path: Path) -> None:
        self._path = path
        self.message_counts = Counter(channel for channel, _, _ in self._scan_messages())

    def read_messages(self, channels: Collection[Channel]) -> Iterator[Message]:
        return (message for message in self._scan_messages() if message[0] in channels)

    def _scan_messages(self) -> Iterator[Message]:
        message_types: dict[bytes, str] = {}
        channels: dict[bytes, Channel] = {}
        with self._path.open("rb") as file:
            file.seek(len(_MCAP_MAGIC))
            for opcode, record in _read_mcap_records(file, self._path.stat().st_size):
                if opcode == _SCHEMA:
                    message_types[record[:2]] = _read_mcap_string(record, 2)
                elif opcode == _CHANNEL:
                    message_type = message_types.get(record[2:4], "")
                    channels[record[:2]] = Channel(_read_mcap_string(record, 4), message_type)
                elif opcode == _MESSAGE and record[:2] in channels:
                    yield channels[record[:2]], int.from_bytes(record[6:14], "little"), record[22:]


def _read_mcap_records(file: BinaryIO, file_size: int) -> Iterator[tuple[int, bytes]]:
    """Yield the opcode and content of each complete record, also from an incomplete chunk."""
    # After a power loss the file may end in zeros, which are no opcode.
    while len(header := file.read(9)) == 9 and header[0]:
        opcode, size = struct.unpack("<BQ", header)
        record = file.read(min(size, file_size))
        if opcode == _CHUNK:
            compression = _read_mcap_string(record, 28)
            content = record[40 + len(compression) :]
            try:
                if compression == "zstd":
                    content = zstd.ZstdDecompressor().decompress(content)
                elif compression == "lz4":
                    content = lz4.frame.LZ4FrameDecompressor().decompress(content)
            except (zstd.ZstdError, RuntimeError):
                return
            yield from _read_mcap_records(io.BytesIO(content), len(content))
        elif len(record) == size:
            yield opcode, record


def _read_mcap_string(record: bytes, offset: int) -> str:
    size = int.from_bytes(record[offset : offset + 4], "little")
    return record[offset + 4 : offset + 4 + size].decode(errors="replace")
