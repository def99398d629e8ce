ANALYSIS_TESTS = \
	tests/fast/reading/test_agreement.py \
	tests/fast/reading/test_dump.py \
	tests/fast/reading/test_input.py \
	tests/fast/reading/test_summary.py
TESTS += $(ANALYSIS_TESTS)
EXTRA_DIST += $(ANALYSIS_TESTS) tests/fast/reading/handmade.py

# It records, which would upset the tests that check that tracefs is left as it was found.
AGREEMENT_LOG = tests/fast/reading/test_agreement.py.log
$(AGREEMENT_LOG): | $(addsuffix .log, \
	$(filter tests/live/ftrace/live tests/live/daemon/daemon tests/live/docs/test_examples.py,$(TESTS)))
