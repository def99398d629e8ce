check_PROGRAMS += %D%/test_control_flow %D%/test_pairing
TESTS += %D%/test_control_flow %D%/test_pairing %D%/test_report.py
EXTRA_DIST += %D%/test_report.py

%C%_test_control_flow_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
%C%_test_control_flow_LDADD = $(FTRACE_UNIT_LIBS)
%C%_test_pairing_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
%C%_test_pairing_LDADD = $(FTRACE_UNIT_LIBS)
