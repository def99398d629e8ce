check_PROGRAMS += tests/slow/guest/drain
tests_slow_guest_drain_SOURCES = tests/slow/guest/drain.c

GUEST_TESTS = tests/slow/guest/kernel-text tests/slow/guest/linux-6.1 tests/slow/guest/linux-6.12
TESTS += $(GUEST_TESTS)
AM_TESTS_ENVIRONMENT += export CC='$(CC)';

EXTRA_DIST += \
	$(GUEST_TESTS) \
	tests/slow/guest/boot \
	tests/slow/guest/build-package \
	tests/slow/guest/cross-arm64 \
	tests/slow/guest/fetch \
	tests/slow/guest/init \
	tests/slow/guest/live.sh \
	tests/slow/guest/many-cpus.sh \
	tests/slow/guest/pack \
	tests/slow/guest/python-suites \
	tests/slow/guest/python-suites.sh \
	tests/slow/guest/record-everything.sh \
	tests/slow/guest/run-script \
	tests/slow/guest/snapshot.sh \
	tests/slow/guest/systemd \
	tests/slow/guest/systemd.sh

# The live tests on one kernel: make check-guest KERNEL=5.10
KERNEL = 6.12
.PHONY: check-guest
check-guest: stage
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/slow/bench/load tests/slow/guest/drain tests/live/ftrace/live
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/slow/guest/boot $(KERNEL) $(srcdir)/tests/slow/guest/live.sh

# The rest take too long for "make check".
.PHONY: check-guest-stacks
check-guest-stacks: stage
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/slow/guest/python-suites $(KERNEL)

.PHONY: check-guest-arm64
check-guest-arm64:
	+PROBESD_PORTABLE_TESTS=1 $(srcdir)/tests/slow/guest/cross-arm64 arm64 KERNEL=$(KERNEL) check-guest
	+$(srcdir)/tests/slow/guest/cross-arm64 arm64 KERNEL=$(KERNEL) check-guest-stacks

.PHONY: check-guest-64-cpus
check-guest-64-cpus: stage
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/slow/bench/load
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/slow/guest/boot -c 64 $(KERNEL) $(srcdir)/tests/slow/guest/many-cpus.sh

# The package of the last commit, as an upgrade from that of 0.2.0.
OLD_RELEASE = b94e2f0
.PHONY: check-guest-systemd
check-guest-systemd:
	old=$$($(srcdir)/tests/slow/guest/build-package $(OLD_RELEASE) packages) && \
	new=$$($(srcdir)/tests/slow/guest/build-package HEAD packages) && \
	$(srcdir)/tests/slow/guest/systemd $(KERNEL) "$$old" "$$new"

mostlyclean-local:
	rm -rf arm64 packages
