/* Working out the integer expressions in an argument of a print fmt. */
#ifndef PROBESD_FTRACE_FORMATS_EXPRESSION_H
#define PROBESD_FTRACE_FORMATS_EXPRESSION_H

#include "formats/print_argument.h"

struct evaluator {
    const struct print_argument *argument;
    int64_t *steps_left; /* bounds the time that a hostile format can take */
};

/* An expression of one field. It depends on the bits in `mask` alone. */
struct field_expression {
    const struct tep_print_arg *tree;
    struct field *field;
    uint64_t mask;
    bool is_slice; /* it is just those bits, moved right by `shift` */
    uint32_t shift;
};

const struct tep_print_arg *without_casts(const struct tep_print_arg *tree);
/* Whether it is that operator with two operands, or with one if `is_unary`. */
bool is_operation(const struct tep_print_arg *tree, const char *name, bool is_unary);

/* These fail for an expression of another kind. */
bool evaluate_constant(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                       uint64_t *value);
bool field_expression_of(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                         struct field_expression *expression);
/* Finds the bits of the field for which the expression has `value`. */
bool field_expression_solve(const struct evaluator *evaluator,
                            const struct field_expression *expression, uint64_t value,
                            uint64_t *bits);

#endif
