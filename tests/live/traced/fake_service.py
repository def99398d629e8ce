"""The service's side of the producer protocol, sharing nothing with probesd's, and strict about it."""

import fcntl
import mmap
import os
import socket
import struct
from collections import defaultdict

from producer_case import TIMEOUT_S, field

METHODS = ["Sync", "ActivateTriggers", "CommitData", "GetAsyncCommand", "InitializeConnection",
           "NotifyDataSourceStarted", "NotifyDataSourceStopped", "RegisterDataSource"]
SERVICE_ID = 7
SLOTS_BY_DIVISION = {1: 1, 2: 2, 3: 4, 4: 7, 5: 14}
SERVICES_OWN_FIELDS = {3, 10, 33, 35, 36, 50, 69, 79, 98, 124, 125, 133}


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def parse(data):
    """From each field's number to its values."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = read_varint(data, at) if tag & 7 != 1 else (8, at)
        if tag & 7:
            value, at = data[at:at + value], at + value
        fields[tag >> 3].append(value)
    assert at == len(data)
    return fields


def framed(*fields):
    body = b"".join(fields)
    return struct.pack("<I", len(body)) + body


def listen(address):
    listener = socket.create_server(address, family=socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
    listener.settimeout(TIMEOUT_S)
    return listener


class Service:
    def __init__(self, listener, byte_by_byte=False):
        self.socket = listener.accept()[0]
        self.socket.settimeout(TIMEOUT_S)
        self.input = self.socket.makefile("rb")
        self.byte_by_byte = byte_by_byte
        self.memory = None
        self.calls = defaultdict(list)  # their arguments, by method
        self.packets = defaultdict(list)  # by buffer
        self.slot_sizes = []
        self.next_slots = defaultdict(int)
        self.unfinished = {}
        self.flushes = []

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, frame, fds=()):
        step = 1 if self.byte_by_byte else len(frame)
        socket.send_fds(self.socket, [frame[:step]], fds) if fds else self.socket.sendall(frame[:step])
        for at in range(step, len(frame), step):
            self.socket.sendall(frame[at:at + step])

    def receive(self):
        size, = struct.unpack("<I", self.input.read(4))
        assert size + 4 <= 128 * 1024
        return parse(self.input.read(size))

    def greet(self):
        frame = self.receive()
        assert parse(frame[3][0])[1] == [b"ProducerPort"]
        methods = (field(3, field(1, number), field(2, name)) for number, name in enumerate(METHODS, 1))
        self.send(framed(field(2, frame[2][0]), field(4, field(1, 1), field(2, SERVICE_ID), *methods)))
        self.serve_until(lambda: self.calls["GetAsyncCommand"])
        return self

    def reply(self, request, result=b"", fds=()):
        self.send(framed(field(2, request), field(6, field(1, 1), field(3, result))), fds)

    def serve_until(self, condition):
        while not condition():
            frame = self.receive()
            call = parse(frame[5][0])
            assert call[1] == [SERVICE_ID]
            method, arguments = METHODS[call[2][0] - 1], parse(b"".join(call[3]))
            self.calls[method].append(arguments)
            if method == "GetAsyncCommand":
                self.stream = frame[2][0]
            elif call[4] != [1]:
                self.reply(frame[2][0])
            if method == "CommitData":
                self.commit(arguments)

    def command(self, number, *fields, fds=()):
        self.reply(self.stream, field(number, *fields), fds)

    def share_memory(self, page_kb, pages, seals=fcntl.F_SEAL_SHRINK):
        fd = os.memfd_create("shared", os.MFD_ALLOW_SEALING)
        self.page_size = page_kb * 1024
        os.ftruncate(fd, pages * self.page_size)
        fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
        self.memory = mmap.mmap(fd, 0)
        self.command(3, field(1, page_kb), fds=[fd])
        os.close(fd)

    def share_no_memory(self):
        self.command(3, field(1, 32))

    def take_from_memory(self, page, index):
        start = page * self.page_size
        header, = struct.unpack_from("<I", self.memory, start)
        assert header >> 2 * index & 3 == 3, "the slot is not complete"
        size = (self.page_size - 8) // SLOTS_BY_DIVISION[header >> 28] & ~3
        slot = self.memory[start + 8 + index * size:start + 8 + (index + 1) * size]
        self.memory[start:start + 4] = bytes(4)
        return slot

    def commit(self, arguments):
        for chunk in map(parse, arguments[1]):
            assert bool(chunk[4]) == (self.memory is None)
            slot = chunk[4][0] if chunk[4] else self.take_from_memory(chunk[1][0], chunk[2][0])
            assert len(slot) <= 32 * 1024
            self.slot_sizes.append(len(slot))
            self.read_slot(slot, chunk[3][0])
        self.flushes += arguments[3]

    def read_slot(self, slot, buffer):
        number, writer, bits = struct.unpack_from("<IHH", slot)
        count, is_continued, continues = bits & 1023, bits >> 10 & 1, bits >> 11 & 1
        assert 0 < writer < 2**15 and count and number == self.next_slots[writer]
        assert is_continued == (writer in self.unfinished)
        self.next_slots[writer] += 1
        at = 8
        for index in range(count):
            size, at = read_varint(slot, at)
            assert size and at + size <= len(slot)
            packet, at = self.unfinished.pop(writer, b"") + slot[at:at + size], at + size
            if continues and index == count - 1:
                self.unfinished[writer] = packet
            else:
                assert not SERVICES_OWN_FIELDS & parse(packet).keys()
                self.packets[buffer].append(field(1, field(10, writer), packet))

    def set_up(self, instance, name, *config, session=1, buffer=1):
        self.command(6, field(1, instance), field(2, field(1, name), field(2, buffer), field(4, session), *config))

    def tell_and_wait(self, command, notice, instances):
        for instance in instances:
            self.command(command, field(1, instance))
        self.serve_until(lambda: set(instances) <= {arguments[1][0] for arguments in self.calls[notice]})

    def start(self, *instances):
        self.tell_and_wait(1, "NotifyDataSourceStarted", instances)

    def stop(self, *instances):
        self.tell_and_wait(2, "NotifyDataSourceStopped", instances)

    def ask_flush(self, request, *instances, flags=0):
        self.command(5, *(field(1, instance) for instance in instances), field(2, request), field(3, flags))

    def flush(self, request, *instances, flags=0):
        self.ask_flush(request, *instances, flags=flags)
        self.serve_until(lambda: request in self.flushes)

    def clear(self, *instances):
        self.command(7, *(field(1, instance) for instance in instances))
