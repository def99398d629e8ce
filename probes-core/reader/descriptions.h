/* Collects the facts about threads, processes and tracks. */
#ifndef PROBESD_READER_DESCRIPTIONS_H
#define PROBESD_READER_DESCRIPTIONS_H

#include "reader/trace_facts.h"

void descriptions_init(struct trace_facts *facts);
void descriptions_clear(struct trace_facts *facts);
void descriptions_learn(struct trace_facts *facts, GStringChunk *strings,
                        const Pftrace__Packet *packet);

#endif
