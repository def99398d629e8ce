check_PROGRAMS += tests/bench/load
