TESTS += tests/live/command/test_recording.py
EXTRA_DIST += tests/live/command/test_recording.py
