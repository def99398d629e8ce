"""Another process holds a file's lock while it sleeps."""

import fcntl
import os
import time
from pathlib import Path

is_holder = os.fork() == 0
Path("/proc/self/comm").write_text("backup" if is_holder else "worker")
with open("database", "w") as database:
    for pause, hold in [(0.1, 0.2)] if is_holder else [(0.01, 0)] * 20:
        time.sleep(pause)
        fcntl.flock(database, fcntl.LOCK_EX)
        if hold:
            time.sleep(hold)
        fcntl.flock(database, fcntl.LOCK_UN)
