ANALYSIS_TESTS = \
	tests/analysis/test_agreement.py \
	tests/analysis/test_dump.py \
	tests/analysis/test_input.py \
	tests/analysis/test_summary.py
TESTS += $(ANALYSIS_TESTS)
EXTRA_DIST += $(ANALYSIS_TESTS) tests/analysis/handmade.py

# It records, which would upset the tests that check that tracefs is left as it was found.
AGREEMENT_LOG = tests/analysis/test_agreement.py.log
$(AGREEMENT_LOG): | $(addsuffix .log, \
	$(filter tests/live/live tests/daemon/daemon tests/docs/test_examples.py,$(TESTS)))
