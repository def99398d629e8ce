#include "tracefs/claim.h"

#include "lib/files.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#define PREFIX "probesd_"
#define NAME_FORMAT PREFIX "%u_%08x"

static struct flock lock_of(uint32_t pid, uint32_t salt, short type)
{
    return (struct flock){.l_type = type, .l_start = (off_t)pid << 32 | salt, .l_len = 1};
}

struct claim *claim_new(int tracefs, GError **error)
{
    struct claim *claim = g_new(struct claim, 1);
    const uint32_t pid = (uint32_t)getpid();
    const uint32_t salt = g_random_int();
    struct flock lock = lock_of(pid, salt, F_RDLCK);

    g_snprintf(claim->name, sizeof claim->name, NAME_FORMAT, pid, salt);
    claim->tracefs = directory_open(tracefs, ".");
    if (claim->tracefs < 0 || fcntl(claim->tracefs, F_OFD_SETLK, &lock) != 0) {
        fail(error, EIO, "cannot take a lock in tracefs: %s", g_strerror(errno));
        g_clear_pointer(&claim, claim_free);
    }
    return claim;
}

void claim_free(struct claim *claim)
{
    if (claim->tracefs >= 0)
        close(claim->tracefs);
    g_free(claim);
}

bool claim_has_prefix(const char *name)
{
    return g_str_has_prefix(name, PREFIX);
}

bool claim_is_abandoned(int tracefs, const char *name)
{
    char *end;

    if (!claim_has_prefix(name))
        return false;
    const uint32_t pid = (uint32_t)strtoul(name + strlen(PREFIX), &end, 10) & INT32_MAX;
    const uint32_t salt = *end ? (uint32_t)strtoul(end + 1, NULL, 16) : 0;
    g_autofree char *ours = g_strdup_printf(NAME_FORMAT, pid, salt);
    struct flock lock = lock_of(pid, salt, F_WRLCK);

    return strcmp(name, ours) == 0 && fcntl(tracefs, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type == F_UNLCK;
}
