#include "formats/name_tables.h"

#include "formats/meaning.h"
#include "lib/message_init.h"

enum {
    MAX_TABLES = 128, /* of one field */
    MAX_CONDITIONS = 32,
};

/* A Condition of event_type.proto, and those that were met on the way to it. */
struct condition {
    const struct condition *outer; /* or NULL */
    struct field *field;
    uint64_t mask;
    uint64_t low;
    uint64_t high;
};

/* What is left to do on one way through an argument's conditionals: to suppose that `test` is
 * `truth`, and then `next`; or without a next, to name the values for which `test` is printed. */
struct task {
    const struct tep_print_arg *test;
    bool truth;
    const struct task *next;
    const struct tep_print_arg *list; /* of names, if the last test is the value to look up */
};

struct naming {
    const struct evaluator *evaluator;
    const char *label;
};

static void follow(const struct naming *naming, const struct task *task,
                   const struct condition *conditions);

/* protobuf-c frees these messages, with free(), which GLib's memory allows. */
static void *append(void *array, size_t *count, const void *message, size_t size)
{
    void **items = g_renew(void *, array, *count + 1);

    items[(*count)++] = g_memdup2(message, size);
    return items;
}

Pftrace__NameTable *name_table_new(struct field *field, uint64_t mask, bool are_flags)
{
    const Pftrace__NameTable table = {MESSAGE_OF(pftrace__name_table), PRESENT(mask, mask),
                                      .has_are_flags = are_flags, .are_flags = are_flags};
    Pftrace__NameTable *copy = g_memdup2(&table, sizeof table);

    g_ptr_array_add(field->tables, copy);
    return copy;
}

void name_table_add(Pftrace__NameTable *table, uint64_t value, const char *name)
{
    const Pftrace__ValueName entry = {MESSAGE_OF(pftrace__value_name), PRESENT(value, value),
                                      .name = g_strdup(name)};

    table->names = append(table->names, &table->n_names, &entry, sizeof entry);
}

static bool holds(const struct condition *condition, uint64_t bits)
{
    return (bits & condition->mask) - condition->low <= condition->high - condition->low;
}

/* Whether all the names of a table already meet a condition. */
static bool is_implied(const struct condition *condition, const struct field *field,
                       const Pftrace__NameTable *table)
{
    if (condition->field != field || table->otherwise)
        return false;
    if (table->are_flags)
        return condition->low == 1 && condition->high == UINT64_MAX &&
               !(table->mask & ~condition->mask);
    for (size_t i = 0; i < table->n_names; i++)
        if (!holds(condition, table->names[i]->value))
            return false;
    return !(condition->mask & ~table->mask);
}

/* Completes the field's last table, or drops it if it says nothing or too much. */
static void finish_table(struct field *field, Pftrace__NameTable *table,
                         const struct condition *conditions)
{
    for (const struct condition *each = conditions; each; each = each->outer) {
        if (is_implied(each, field, table))
            continue;
        const Pftrace__Condition message = {
            MESSAGE_OF(pftrace__condition), .field = g_strdup(each->field->name),
            PRESENT(mask, each->mask), PRESENT(low, each->low), PRESENT(high, each->high)};
        table->conditions =
            append(table->conditions, &table->n_conditions, &message, sizeof message);
    }
    if ((!table->n_names && !table->otherwise) || table->n_conditions > MAX_CONDITIONS ||
        field->tables->len > MAX_TABLES)
        g_ptr_array_remove_index(field->tables, field->tables->len - 1);
}

/* Returns `text` without the separators around it, or NULL if it is mere punctuation. The plus of
 * a preempted thread's state is a name. */
static char *name_in(const char *text)
{
    static const char separators[] = " ,|:;=";
    const char *start = text + strspn(text, separators);
    size_t length = strlen(start);

    while (length && strchr(separators, start[length - 1]))
        length--;
    return strpbrk(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+") ? g_strndup(start, length)
                                                                       : NULL;
}

/* A string names the values that pass the last test on the way to it. */
static void add_string(const char *string, const char *label, const struct condition *last)
{
    if (!string || !last)
        return;
    /* Among a field's other bits, a bare "yes" would not say what it is about. */
    const bool is_part = last->mask != field_mask(last->field);
    const bool is_yes = matches_any(string, "true|yes|on");
    const bool is_no = matches_any(string, "false|no|off");
    if (is_part && (is_no || (is_yes && field_has_flags(last->field))))
        return;
    g_autofree char *name = name_in(is_part && is_yes ? label : string);
    if (!name)
        return;
    const uint64_t mask = last->mask;
    const bool is_one_bit = !(mask & (mask - 1)) && holds(last, 0) != holds(last, mask);
    Pftrace__NameTable *table = name_table_new(last->field, mask, false);
    if (is_one_bit)
        name_table_add(table, holds(last, 0) ? 0 : mask, name);
    else if (last->low == last->high)
        name_table_add(table, last->low, name);
    else
        table->otherwise = g_steal_pointer(&name);
    finish_table(last->field, table, last);
}

/* `choice` is what the list's value comes to under `conditions`. */
static void add_list(const struct naming *naming, const struct tep_print_arg *list,
                     const struct tep_print_arg *choice, const struct condition *conditions)
{
    const bool are_flags = list->type == TEP_PRINT_FLAGS;
    const struct tep_print_flag_sym *entry = are_flags ? list->flags.flags : list->symbol.symbols;
    struct field_expression chooser;

    if (!field_expression_of(naming->evaluator, choice, &chooser))
        return;
    Pftrace__NameTable *table =
        name_table_new(chooser.field, chooser.mask, are_flags && chooser.is_slice);
    for (; entry; entry = entry->next) {
        g_autofree char *name =
            g_strstrip(g_strdup(atom_string(naming->evaluator->argument, entry->str)));
        uint64_t value;
        uint64_t bits;

        if (*name && atom_number(entry->value, &value) &&
            field_expression_solve(naming->evaluator, &chooser, value, &bits))
            name_table_add(table, bits, name);
    }
    finish_table(chooser.field, table, conditions);
}

static void add_names(const struct naming *naming, const struct tep_print_arg *tree,
                      const struct tep_print_arg *list, const struct condition *conditions)
{
    if (is_operation(tree, "?", false)) {
        const struct task then = {.test = tree->op.right->op.left, .list = list};
        const struct task otherwise = {.test = tree->op.right->op.right, .list = list};

        follow(naming, &(struct task){tree->op.left, true, &then, NULL}, conditions);
        follow(naming, &(struct task){tree->op.left, false, &otherwise, NULL}, conditions);
    } else if (list) {
        add_list(naming, list, tree, conditions);
    } else if (tree->type == TEP_PRINT_FLAGS || tree->type == TEP_PRINT_SYMBOL) {
        const struct task value = {.test = tree->type == TEP_PRINT_FLAGS ? tree->flags.field
                                                                         : tree->symbol.field,
                                   .list = tree};

        follow(naming, &value, conditions);
    } else if (tree->type == TEP_PRINT_ATOM) {
        add_string(atom_string(naming->evaluator->argument, tree->atom.atom), naming->label,
                   conditions);
    }
}

static void negate(struct condition *condition)
{
    const uint64_t low = condition->high + 1;

    condition->high = condition->low - 1;
    condition->low = low;
}

/* Finds the condition under which `test` is true, if it compares some bits of a field with a
 * constant. A test without a comparison is one with zero. */
static bool condition_of(const struct naming *naming, const struct tep_print_arg *test,
                         struct condition *condition)
{
    static const char *const comparisons[] = {"==", "!=", "<", ">=", ">", "<=", NULL};
    const bool compares = test->type == TEP_PRINT_OP && g_strv_contains(comparisons, test->op.op);
    const char *name = compares ? test->op.op : "!=";
    struct field_expression tested;
    uint64_t constant = 0;
    uint64_t bits;

    if ((compares && !evaluate_constant(naming->evaluator, test->op.right, &constant)) ||
        !field_expression_of(naming->evaluator, compares ? test->op.left : test, &tested) ||
        !tested.is_slice || !field_expression_solve(naming->evaluator, &tested, constant, &bits))
        return false;
    *condition = (struct condition){condition->outer, tested.field, tested.mask, bits, bits};
    if (*name == '<' || *name == '>') {
        /* The negative numbers come last, so a signed range wraps around. */
        const bool is_signed = tested.field->is_signed && tested.mask == field_mask(tested.field);
        const uint64_t highest = tested.mask >> is_signed;
        const uint64_t lowest = is_signed ? highest + 1 : 0;
        const bool is_up_to = strcmp(name, ">") == 0 || strcmp(name, "<=") == 0;

        if (bits == (is_up_to ? highest : lowest))
            return false;
        condition->low = lowest;
        condition->high = is_up_to ? bits : bits - 1;
    }
    if (*name == '!' || *name == '>')
        negate(condition);
    return true;
}

static void follow(const struct naming *naming, const struct task *task,
                   const struct condition *conditions)
{
    const struct tep_print_arg *test = without_casts(task->test);
    const bool is_and = is_operation(test, "&&", false);
    struct condition condition = {.outer = conditions};
    uint64_t constant;

    /* Each step here can leave frames on the stack, so it is charged more than an operator. */
    if ((*naming->evaluator->steps_left -= 64) < 0)
        return;
    if (!task->next) {
        add_names(naming, test, task->list, conditions);
    } else if (is_operation(test, "!", true)) {
        follow(naming, &(struct task){test->op.right, !task->truth, task->next, NULL}, conditions);
    } else if (is_and || is_operation(test, "||", false)) {
        const struct task right = {test->op.right, task->truth, task->next, NULL};

        if (task->truth != is_and)
            follow(naming, &(struct task){test->op.left, task->truth, task->next, NULL},
                   conditions);
        follow(naming, &(struct task){test->op.left, is_and, &right, NULL}, conditions);
    } else if (evaluate_constant(naming->evaluator, test, &constant)) {
        if ((constant != 0) == task->truth)
            follow(naming, task->next, conditions);
    } else if (condition_of(naming, test, &condition)) {
        if (!task->truth)
            negate(&condition);
        follow(naming, task->next, &condition);
    }
}

void name_tables_add(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                     const char *label)
{
    follow(&(struct naming){evaluator, label}, &(struct task){.test = tree}, NULL);
}
