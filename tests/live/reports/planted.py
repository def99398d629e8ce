"""Workloads whose answers are known. The first argument names one, and it prints what it knows as JSON."""

import ctypes
import json
import mmap
import os
import resource
import socket
import struct
import sys
import threading
import time

BLOCK = 4096


def calls():
    for _ in range(37):
        os.getppid()
    for _ in range(5):
        try:
            os.rmdir("absent")
        except FileNotFoundError:
            pass
    time.sleep(0.2)


def write_and_sync(*paths):
    """Each file gets another number of blocks, and all get the same descriptor."""
    for count, path in enumerate(paths, 3):
        fd = os.open(path, os.O_WRONLY | os.O_CREAT)
        for _ in range(count):
            os.write(fd, bytes(BLOCK))
        os.fsync(fd)
        os.close(fd)


def reuse_inode(first, second):
    write_and_sync(first)
    os.unlink(first)
    write_and_sync(second)


def keep_writing(path):
    """The file is open before it says that it is ready, and it writes when it is told to."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT)
    print(flush=True)
    sys.stdin.readline()
    for _ in range(7):
        os.write(fd, bytes(100))
    print(flush=True)
    sys.stdin.readline()


def direct_io(device):
    fd = os.open(device, os.O_RDWR | os.O_DIRECT)
    buffer = mmap.mmap(-1, 16 * BLOCK)
    for i in range(20):
        os.pwrite(fd, buffer, i * 2 * len(buffer))
    return os.getpid()


def refuse_everything(sock):
    attach_filter, return_constant = 26, 6
    program = ctypes.create_string_buffer(struct.pack("HBBI", return_constant, 0, 0, 0))
    sock.setsockopt(socket.SOL_SOCKET, attach_filter, struct.pack("HP", 1, ctypes.addressof(program)))


def connections():
    """Three connections of 1000 bytes, the last of which loses its packets for a while; and a refusal."""
    detach_filter, retransmits_offset = 27, 100
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as closed:
        for is_lossy in (False, False, True):
            with socket.create_connection(server.getsockname()) as client, server.accept()[0] as peer:
                if is_lossy:
                    refuse_everything(peer)
                client.sendall(bytes(1000))
                if is_lossy:
                    time.sleep(0.3)
                    peer.setsockopt(socket.SOL_SOCKET, detach_filter, 0)
                peer.recv(1000, socket.MSG_WAITALL)
                info = client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 128)
        closed.bind(("127.0.0.1", 0))
        with socket.socket() as client:
            client.connect_ex(closed.getsockname())
        return {"pid": os.getpid(), "port": server.getsockname()[1], "closed_port": closed.getsockname()[1],
                "retransmits": struct.unpack_from("I", info, retransmits_offset)[0]}


def grow():
    """It is gone before a second poll."""
    memory = mmap.mmap(-1, 64 << 20, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for offset in range(0, len(memory), mmap.PAGESIZE):
        memory[offset] = 1
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return {"pid": os.getpid(), "peak": peak * 1024, "faults": resource.getrusage(resource.RUSAGE_SELF).ru_minflt}


def burn_in_threads():
    def burn():
        while time.thread_time() < 0.05:
            pass

    for thread in [threading.Thread(target=burn) for _ in range(2)]:
        thread.start()
        thread.join()
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    print(json.dumps(time.process_time_ns()), flush=True)
    os._exit(7)


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
