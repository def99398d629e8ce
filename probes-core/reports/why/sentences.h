/* An answer in words. Nothing here is escaped yet. */
#ifndef PROBESD_REPORTS_WHY_SENTENCES_H
#define PROBESD_REPORTS_WHY_SENTENCES_H

#include "reports/why/why.h"

/* "worker waited 41.2 ms in handle_request for janitor, which slept 40.1 ms in refresh_cache." */
char *say_cause(const Why *why);
/* Which stretch is explained, and how it was chosen. */
char *say_choice(const Why *why);
/* "blocked in handle_request (pthread_mutex_lock), until janitor-13 woke it" */
char *say_part(const struct part *part);
char *say_stall(const Why *why, const struct stall *stall);
/* What would make the answer better, or NULL. */
const char *say_advice(const Why *why);

/* A process's command line or, if the trace lacks it, its name. */
const char *command_of(const Why *why, const struct step *step);
/* The same in at most `longest` characters, without the program's folder. */
char *say_command(const Why *why, const struct step *step, size_t longest);
enum cause main_cause_of(const struct step *step);
/* "computing", "timer" and so on. */
const char *cause_name(enum cause cause);

#endif
