#include "formats/expression.h"

/* The one field that an expression may use, and its bits. */
struct binding {
    struct field *field; /* NULL until one is met */
    uint64_t bits;
};

const struct tep_print_arg *without_casts(const struct tep_print_arg *tree)
{
    while (tree->type == TEP_PRINT_TYPE)
        tree = tree->typecast.item;
    return tree;
}

bool is_operation(const struct tep_print_arg *tree, const char *name, bool is_unary)
{
    return tree->type == TEP_PRINT_OP && strcmp(tree->op.op, name) == 0 &&
           (tree->op.left->type == TEP_PRINT_NULL) == is_unary;
}

static uint64_t compare(const char *name, int64_t left, int64_t right)
{
    if (*name == '!')
        return left != right;
    return left == right ? strchr(name, '=') != NULL : *name == (left < right ? '<' : '>');
}

/* A unary operator has 0 on its left. */
static bool apply(const char *name, uint64_t left, uint64_t right, uint64_t *value)
{
    const bool is_doubled = name[1] == name[0];

    switch (*name) {
    case '+':
    case '-':
        *value = left + (*name == '-' ? -right : right);
        return true;
    case '*':
        *value = left * right;
        return true;
    case '/':
    case '%':
        *value = !right ? 0 : *name == '/' ? left / right : left % right;
        return right != 0;
    case '~':
    case '^':
        *value = *name == '~' ? ~right : left ^ right;
        return true;
    case '&':
        *value = is_doubled ? left && right : left & right;
        return true;
    case '|':
        *value = is_doubled ? left || right : left | right;
        return true;
    default:
        break;
    }
    if (is_doubled && *name != '=') {
        *value = *name == '<' ? left << right % 64 : left >> right % 64;
        return right < 64;
    }
    *value = strcmp(name, "!") == 0 ? !right : compare(name, (int64_t)left, (int64_t)right);
    return true;
}

static bool evaluate_atom(const struct evaluator *evaluator, const char *atom,
                          struct binding *binding, uint64_t *value)
{
    struct field *field = atom_field(evaluator->argument, atom);

    if (!field)
        return atom_number(atom, value);
    if (!binding || (binding->field && binding->field != field) || field->is_array ||
        field->size > sizeof(uint64_t))
        return false;
    const uint64_t mask = field_mask(field);
    const uint64_t sign = field->is_signed ? mask ^ mask >> 1 : 0;
    binding->field = field;
    *value = ((binding->bits & mask) ^ sign) - sign;
    return true;
}

static bool evaluate(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                     struct binding *binding, uint64_t *value)
{
    uint64_t left = 0;
    uint64_t right;

    tree = without_casts(tree);
    if (--*evaluator->steps_left < 0)
        return false;
    if (tree->type == TEP_PRINT_ATOM)
        return evaluate_atom(evaluator, tree->atom.atom, binding, value);
    if (tree->type != TEP_PRINT_OP || (tree->op.left->type != TEP_PRINT_NULL &&
                                       !evaluate(evaluator, tree->op.left, binding, &left)))
        return false;
    if (is_operation(tree, "?", false))
        return evaluate(evaluator, left ? tree->op.right->op.left : tree->op.right->op.right,
                        binding, value);
    return evaluate(evaluator, tree->op.right, binding, &right) &&
           apply(tree->op.op, left, right, value);
}

bool evaluate_constant(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                       uint64_t *value)
{
    return evaluate(evaluator, tree, NULL, value);
}

/* Narrows `slice`, which begins as the whole field. */
static bool find_slice(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                       struct field_expression *slice)
{
    uint64_t constant;

    tree = without_casts(tree);
    if (tree->type == TEP_PRINT_ATOM)
        return true;
    const bool is_mask = is_operation(tree, "&", false);
    const bool is_swapped = is_mask && evaluate_constant(evaluator, tree->op.left, &constant);
    if ((!is_mask && !is_operation(tree, ">>", false)) ||
        (!is_swapped && !evaluate_constant(evaluator, tree->op.right, &constant)) ||
        !find_slice(evaluator, is_swapped ? tree->op.right : tree->op.left, slice) ||
        (!is_mask && constant >= 64 - slice->shift))
        return false;
    slice->shift += is_mask ? 0 : (uint32_t)constant;
    slice->mask &= (is_mask ? constant : UINT64_MAX) << slice->shift;
    return true;
}

bool field_expression_of(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                         struct field_expression *expression)
{
    struct binding binding = {NULL, 1};
    uint64_t ignored;

    if (!evaluate(evaluator, tree, &binding, &ignored) || !binding.field)
        return false;
    const struct field_expression whole = {tree, binding.field, field_mask(binding.field), false,
                                           0};
    *expression = whole;
    if (find_slice(evaluator, tree, expression))
        expression->is_slice = true;
    else
        *expression = whole;
    return true;
}

/* In 32-bit arithmetic, -1 and 0xffffffff are the same. */
static bool are_equal(const struct field *field, uint64_t left, uint64_t right)
{
    const bool are_narrow = left + (UINT64_C(1) << 31) < UINT64_C(3) << 31 &&
                            right + (UINT64_C(1) << 31) < UINT64_C(3) << 31;

    return left == right ||
           (field->size == sizeof(uint32_t) && are_narrow && (uint32_t)left == (uint32_t)right);
}

/* Tries the inverse of each thing that formats do to a field: a shift, a negation, a sum, and a
 * power of two. */
bool field_expression_solve(const struct evaluator *evaluator,
                            const struct field_expression *expression, uint64_t value,
                            uint64_t *bits)
{
    struct binding binding = {expression->field, 0};
    uint64_t result = 0;

    evaluate(evaluator, expression->tree, &binding, &result);
    const uint64_t guesses[] = {value << expression->shift, -value, value - result,
                                value ? (uint64_t)__builtin_ctzll(value) : 0};
    for (size_t i = 0; i < (expression->is_slice ? 1 : G_N_ELEMENTS(guesses)); i++) {
        *bits = binding.bits = guesses[i] & expression->mask;
        if (evaluate(evaluator, expression->tree, &binding, &result) &&
            are_equal(expression->field, result, value))
            return true;
    }
    return false;
}
