/* How long a client of the daemon waits.
 *
 *   daemon-latency SOCKET CONFIG ROUNDS
 *
 * CONFIG has deferred_start and records markers. Each round prints, in milliseconds: the start, the
 * median of idle flushes, and the way of a marker to the stream. */
#include "lib/clock.h"

#include <fcntl.h>
#include <glib.h>
#include <probesd/client.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FLUSHES = 21,
    PAUSE_US = 5000,
    /* Markers are spread over this long, so that they meet the daemon's timers in every phase. */
    MARKER_SPREAD_US = 500000,
    MARKER_TIMEOUT_MS = 10000,
};

static struct probesd_client *client;

static void check(int result)
{
    if (result < 0) {
        fprintf(stderr, "daemon-latency: %s\n", probesd_client_error(client));
        exit(EXIT_FAILURE);
    }
}

static double now_ms(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / (double)NS_PER_MS;
}

static double time_call(int (*call)(struct probesd_client *))
{
    g_usleep(PAUSE_US);
    const double began = now_ms();
    check(call(client));
    return now_ms() - began;
}

static int compare_times(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;

    return (difference > 0) - (difference < 0);
}

static double time_flush(void)
{
    double times[FLUSHES];

    for (int i = 0; i < FLUSHES; i++)
        times[i] = time_call(probesd_client_flush);
    qsort(times, FLUSHES, sizeof *times, compare_times);
    return times[FLUSHES / 2];
}

static double time_marker(int marker)
{
    static const char text[] = "daemon-latency marker";
    const void *packet;
    size_t size;

    const double began = now_ms();
    if (write(marker, text, strlen(text)) < 0)
        g_error("cannot write a marker");
    do {
        const int result = probesd_client_next_packet(client, &packet, &size, MARKER_TIMEOUT_MS);

        check(result == 0 ? -1 : result);
    } while (!memmem(packet, size, text, strlen(text)));
    return now_ms() - began;
}

int main(int argc, char **argv)
{
    const int marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC);

    if (argc != 4 || marker < 0) {
        fputs("Usage, as root with tracefs mounted: daemon-latency SOCKET CONFIG ROUNDS\n", stderr);
        return EXIT_FAILURE;
    }
    const struct probesd_session_request request = {
        .size = sizeof request, .output = PROBESD_TO_STREAM, .config = argv[2]};
    const gulong rounds = strtoul(argv[3], NULL, 10);

    client = probesd_client_new();
    check(probesd_client_connect(client, argv[1]));
    for (gulong round = 0; round < rounds; round++) {
        check(probesd_client_create(client, &request));
        const double start = time_call(probesd_client_start);
        const double flush = time_flush();
        g_usleep(MARKER_SPREAD_US * round / rounds);
        printf("%f %f %f\n", start, flush, time_marker(marker));
        check(probesd_client_stop(client));
    }
    probesd_client_free(client);
    return EXIT_SUCCESS;
}
