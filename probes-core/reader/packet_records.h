/* Decodes the records that have a packet each: track points, losses, stack samples and polls. */
#ifndef PROBESD_READER_PACKET_RECORDS_H
#define PROBESD_READER_PACKET_RECORDS_H

#include "reader/interned.h"
#include "reader/packet.h"
#include "reader/reading.h"
#include "reader/trace_facts.h"

struct packet_records {
    const struct trace_facts *facts;
    struct stack_pool *strings;
    struct reading_status *status;
    GHashTable *wakings; /* struct sample_waking, by the thread woken, until its block is read */
    Pftrace__Packet *stats;
};

void packet_records_init(struct packet_records *records, const struct trace_facts *facts,
                         struct stack_pool *strings, struct reading_status *status);
void packet_records_clear(struct packet_records *records);

/* Sets all of the record but its time. If there is none to give, it counts why and fails. */
bool packet_records_decode(struct packet_records *records, const struct packet *packet,
                           const struct interned *interned, uint64_t time,
                           struct trace_record *record);

#endif
