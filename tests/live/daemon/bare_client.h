/* The control protocol without the library, for clients that misbehave. */
#ifndef PROBESD_TESTS_DAEMON_BARE_CLIENT_H
#define PROBESD_TESTS_DAEMON_BARE_CLIENT_H

#include "protocol/wire.h"

/* These return a socket. The second waits for the greeting. */
int connect_unanswered(void);
int connect_bare(void);

GBytes *request_of(unsigned verb);
void assert_next_outcome(int socket, Control__Outcome outcome);
/* Runs a whole session through the library. */
void assert_others_are_served(void);

#endif
