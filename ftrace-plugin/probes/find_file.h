#ifndef PROBESD_FTRACE_PROBES_FIND_FILE_H
#define PROBESD_FTRACE_PROBES_FIND_FILE_H

/* Returns the path of the file to probe, which is `name` itself unless that is a bare name of no
 * file here. Then it may be a program in PATH, or a library as in libc or libssl.so.3. */
char *find_probed_file(const char *name);

#endif
