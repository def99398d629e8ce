check_PROGRAMS += tests/slow/soak/churn
EXTRA_DIST += tests/slow/soak/soak

SOAK_SECONDS = 1800

# In a mount namespace of its own, so that tracefs need not be mounted.
.PHONY: soak
soak: stage tests/slow/soak/churn
	PATH='$(STAGE)$(bindir):$(abs_builddir)/tests/slow/soak':"$$PATH" unshare --mount \
		python3 -B $(srcdir)/tests/slow/soak/soak --seconds $(SOAK_SECONDS)
