/* A new private file that is not yet to be seen. Where the filesystem allows, it has no name at
 * all, so that nothing is left however the process ends. */
#ifndef PROBESD_OUTPUT_FILE_DRAFT_H
#define PROBESD_OUTPUT_FILE_DRAFT_H

#include "output/directory.h"

struct file_draft;

/* `directory` must outlive the draft. Sets `fd` to a locked descriptor for the caller to close.
 * Returns NULL and sets errno on failure, a full disk included. */
struct file_draft *file_draft_new(const struct directory *directory, int *fd);
/* Removes the file unless it has been published. */
void file_draft_free(struct file_draft *draft);

/* Sets errno on failure, which is EEXIST if the name is taken and may not be replaced. */
bool file_draft_publish(struct file_draft *draft, const char *name, bool may_replace);
ino_t file_draft_inode(const struct file_draft *draft);

#endif
