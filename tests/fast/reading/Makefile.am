ANALYSIS_TESTS = \
	tests/fast/reading/test_calls.py \
	tests/fast/reading/test_dump.py \
	tests/fast/reading/test_input.py \
	tests/fast/reading/test_kernel_text.py \
	tests/fast/reading/test_stream.py \
	tests/fast/reading/test_summary.py
TESTS += $(ANALYSIS_TESTS)
EXTRA_DIST += $(ANALYSIS_TESTS) tests/fast/reading/handmade.py
