#include "reader/loss.h"

#include <glib.h>

bool trace_find_loss(struct loss_finder *finder, const Pftrace__Packet *packet,
                     struct trace_loss *loss)
{
    const Pftrace__TrackDescriptor *track = packet->track_descriptor;
    const Pftrace__TrackEvent *event = packet->track_event;

    if (track && g_strcmp0(track->name, LOSS_TRACK_NAME) == 0)
        *finder = (struct loss_finder){.has_track = true, .track = track->uuid};
    if (!event || !finder->has_track || event->track_uuid != finder->track)
        return false;
    *loss = (struct trace_loss){.time = packet->timestamp, .source = "", .stage = "", .cpu = -1};
    for (size_t i = 0; i < event->n_annotations; i++) {
        const Pftrace__Annotation *argument = event->annotations[i];

        if (g_strcmp0(argument->name, "source") == 0 && argument->string_value)
            loss->source = argument->string_value;
        else if (g_strcmp0(argument->name, "stage") == 0 && argument->string_value)
            loss->stage = argument->string_value;
        else if (g_strcmp0(argument->name, "cpu") == 0)
            loss->cpu = (int32_t)argument->int_value;
        else if (g_strcmp0(argument->name, "count") == 0)
            loss->count = (uint64_t)argument->int_value;
    }
    return true;
}
