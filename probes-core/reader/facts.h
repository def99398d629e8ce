/* Collects the facts of a trace from its packets. */
#ifndef PROBESD_READER_FACTS_H
#define PROBESD_READER_FACTS_H

#include "reader/packet.h"
#include "reader/trace_facts.h"

void facts_init(struct trace_facts *facts);
void facts_clear(struct trace_facts *facts);

/* Adds readings to the table of clocks too. Fails on a packet that is broken, or too large to
 * unpack. */
bool facts_learn(struct trace_facts *facts, GHashTable *clocks, const struct packet *packet);
/* `has_dropped_packets` is what the envelopes of packets say. */
void facts_finish(struct trace_facts *facts, bool has_dropped_packets);

#endif
