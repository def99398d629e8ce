check_PROGRAMS += tests/guest/drain
tests_guest_drain_SOURCES = tests/guest/drain.c

GUEST_TESTS = tests/guest/linux-6.1 tests/guest/linux-6.12
TESTS += $(GUEST_TESTS)
AM_TESTS_ENVIRONMENT += export CC='$(CC)';

EXTRA_DIST += \
	$(GUEST_TESTS) \
	tests/guest/boot \
	tests/guest/cross-arm64 \
	tests/guest/fetch \
	tests/guest/init \
	tests/guest/live.sh \
	tests/guest/pack \
	tests/guest/record-everything.sh \
	tests/guest/snapshot.sh

# The live tests on one kernel: make check-guest KERNEL=5.10
KERNEL = 6.12
.PHONY: check-guest
check-guest: stage
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/bench/load tests/guest/drain tests/live/live
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/guest/boot $(KERNEL) $(srcdir)/tests/guest/live.sh

.PHONY: check-guest-arm64
check-guest-arm64:
	+$(srcdir)/tests/guest/cross-arm64 $(KERNEL) arm64

mostlyclean-local:
	rm -rf arm64
