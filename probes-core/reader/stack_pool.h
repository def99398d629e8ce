/* The one copy of each string, frame and stack that a trace has interned. */
#ifndef PROBESD_READER_STACK_POOL_H
#define PROBESD_READER_STACK_POOL_H

#include "reader/record.h"

struct stack_pool;

struct stack_pool *stack_pool_new(void);
void stack_pool_free(struct stack_pool *pool);

const char *stack_pool_string(struct stack_pool *pool, struct wire text);
/* Its strings must be the pool's. Its index is ignored. */
const struct trace_frame *stack_pool_frame(struct stack_pool *pool,
                                           const struct trace_frame *frame);
/* From the pool's frames. */
const struct trace_stack *stack_pool_stack(struct stack_pool *pool, const GPtrArray *frames);

#endif
