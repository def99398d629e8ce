/* Publishes the threads and the files that its options name, as the ftrace plugin would. */
#include <probesd/plugin.h>
#include <probesd/topics.h>

#include <errno.h>
#include <sys/stat.h>

static int start(struct probesd_source *source, void *state)
{
    struct stat status;

    (void)state;
    PROBESD_FOR_EACH (tid, source->options, "threads")
        source->host->publish(source, PROBESD_TOPIC_THREADS, &(int32_t){(int32_t)tid->integer},
                              sizeof(int32_t));
    PROBESD_FOR_EACH (path, source->options, "files") {
        if (stat(path->string, &status) != 0)
            return -errno;
        source->host->publish(source, PROBESD_TOPIC_INODES,
                              &(struct probesd_inode){status.st_dev, status.st_ino},
                              sizeof(struct probesd_inode));
    }
    return 0;
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.publisher",
    .options = PROBESD_OPTIONS(PROBESD_OPTION("threads", PROBESD_INT, .flags = PROBESD_REPEATED),
                               PROBESD_OPTION("files", PROBESD_STRING, .flags = PROBESD_REPEATED)),
    .start = start,
};
