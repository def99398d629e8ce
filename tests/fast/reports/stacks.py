"""Hand-made samples with stacks."""

from schedules import MS, at, field, numbered, packet

START = at(0)
AWKWARD = '<script>alert("&")</script>]]>;\n\x1b[2J\uffff'
FUNCTIONS = "main", "parse", "render", "wait_for_lock", "unlock", AWKWARD
STACKS = "main parse", "main render", "main", "main wait_for_lock", "main unlock", "main awkward"


def sequence(number, defaults):
    """Begins a sequence that knows STACKS, and the threads 5 and 6."""
    ids = {name: index for index, name in enumerate((*FUNCTIONS[:-1], "awkward"), 1)}
    interned = [field(17, numbered(1, "usr/bin/server")), field(19, field(1, 1), field(7, 1))]
    for index, name in enumerate(FUNCTIONS, 1):
        interned += field(5, numbered(index, name)), field(6, numbered(index, index, 1))
    interned += [field(7, field(1, index), *(field(2, ids[name]) for name in stack.split())) for index, stack in enumerate(STACKS, 1)]
    names = (packet(field(8, START), field(120, numbered(*thread)), sequence=number) for thread in ((5, "worker"), (6, "janitor")))
    return packet(field(13, 1), field(12, *interned), field(59, defaults), sequence=number) + b"".join(names)


def stack_sample(number, at_ms, thread, stack, weight_ms, details):
    return packet(field(8, at(at_ms)), field(13, 2), field(135, field(1, field(2, 5), field(3, thread)),
                  field(6, STACKS.index(stack) + 1), field(11, weight_ms * MS), details), sequence=number)
