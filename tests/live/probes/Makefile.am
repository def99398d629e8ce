include tests/fast/probes/Makefile.am
