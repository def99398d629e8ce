# shellcheck shell=sh
# In a guest: the live tests.
"$PROBESD_BUILD_DIR/tests/live/ftrace/live"
