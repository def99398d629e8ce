check_PROGRAMS += tests/soak/churn
EXTRA_DIST += tests/soak/soak

SOAK_SECONDS = 1800

# In a mount namespace of its own, so that tracefs need not be mounted.
.PHONY: soak
soak: stage tests/soak/churn
	PATH='$(STAGE)$(bindir):$(abs_builddir)/tests/soak':"$$PATH" unshare --mount \
		python3 -B $(srcdir)/tests/soak/soak --seconds $(SOAK_SECONDS)
