/* The names that a JIT compiler gives its code, in /tmp/perf-PID.map. */
#ifndef PROBESD_SERVICES_UNWIND_JIT_MAP_H
#define PROBESD_SERVICES_UNWIND_JIT_MAP_H

#include <stddef.h>
#include <stdint.h>

struct jit_map;

/* Learns who the process is, and so must be called while it lives. The file may come later. */
struct jit_map *jit_map_new(int32_t pid);
void jit_map_free(struct jit_map *map);

/* Reads what has been added to the file. */
void jit_map_update(struct jit_map *map);
/* Takes a line of "START SIZE NAME", which replaces whatever was at those addresses. */
void jit_map_add_line(struct jit_map *map, const char *line);
/* Returns NULL if there is no name. It lives until the map next changes. */
const char *jit_map_find(const struct jit_map *map, uint64_t address);

#endif
