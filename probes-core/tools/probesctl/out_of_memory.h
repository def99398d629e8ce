/* Makes a failed allocation end the program with a message and status 1, and not with a crash. */
#ifndef PROBESD_TOOLS_PROBESCTL_OUT_OF_MEMORY_H
#define PROBESD_TOOLS_PROBESCTL_OUT_OF_MEMORY_H

void name_lack_of_memory(void);

#endif
