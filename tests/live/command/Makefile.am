TESTS += tests/live/command/test_recording.py
EXTRA_DIST += tests/live/command/test_recording.py

# It makes instances, so it follows those that compare tracefs.
RECORDING_LOG = tests/live/command/test_recording.py.log
$(RECORDING_LOG): | $(addsuffix .log,$(filter tests/live/ftrace/live tests/live/daemon/daemon tests/live/faults/faults,$(TESTS)))
