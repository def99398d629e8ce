PROBE_TESTS = %D%/test_spans.py %D%/test_uprobes.py
TESTS += $(PROBE_TESTS)
EXTRA_DIST += $(PROBE_TESTS) %D%/probing.py %D%/programs

include tests/fast/probes/Makefile.am
