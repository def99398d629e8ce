#!/usr/bin/python3 -B
"""A kernel address stays out of a trace, wherever it sits."""

from recordings import *

ADDRESS = 0xffff888012345678
BYTES = ADDRESS.to_bytes(8, "little")
FORMAT_ADDRESS = 0xffffffff82000000
SPELLINGS = [f"{ADDRESS:x}", str(ADDRESS), BYTES.hex(), f"{ADDRESS & 0xffffffff} {ADDRESS >> 32}", str(ADDRESS - 2**64)]

HOLDERS = [
    ("g/integer", '"%lu", REC->x', ("unsigned long x", "Q", ADDRESS)),
    ("g/signed", '"%lx", REC->x', ("long x", "q", ADDRESS - 2**64)),
    ("g/array", '""', ("__data_loc u64[] x", "2Q", [1, ADDRESS])),
    ("g/halves", '""', ("u32 x[3]", "3I", [1, ADDRESS & 0xffffffff, ADDRESS >> 32])),
    ("g/bytes", '""', ("u8 x[16]", "16s", b"abcd" + BYTES)),
    ("g/structure", '""', ("struct s x", "24s", bytes(8) + BYTES)),
    ("g/wide", '""', *[(f"u64 f{i}", "Q", ADDRESS) for i in range(40)]),
    ("g/late", '""', *[(f"u64 f{i}", "Q", ADDRESS) for i in range(20)]),
    ("raw_syscalls/sys_enter", '""', ("long id", "q", 1), ("unsigned long args[6]", "6Q", [ADDRESS] * 6)),
    ("printk/console", '"%s", __get_str(msg)', ("__data_loc char[] msg", "32s", b"RIP: 0x%x!" % ADDRESS)),
    *[("ftrace/bprint", '""', ("unsigned long ip", "Q", 0), ("const char * fmt", "Q", FORMAT_ADDRESS + index), ("u32 buf[]", "8s", BYTES))
      for index in range(4)],
]


class Addresses(ReplayCase):
    def shown(self, **options):
        recording = Recording()
        recording.printk_formats = "".join(f'{FORMAT_ADDRESS + index:#x} : "{text}"\n' for index, text in enumerate(["%lx", "%llu", "%px"]))
        for holder in HOLDERS:
            recording.add(*holder)
        return [any(spelling in fields for spelling in SPELLINGS) for fields in self.replay(recording, **options)]

    def test_they_are_hashed_unless_asked_for(self):
        self.assertEqual(self.shown(raw_pointers=True), [True] * len(HOLDERS))
        self.assertEqual(self.shown(), [False] * len(HOLDERS))

    def test_a_per_cpu_pointer_is_hashed_although_it_looks_like_a_users(self):
        recording = Recording()
        for event, declaration in ("percpu/alloc", "void * p"), ("g/e", "void __seg_gs * p"), ("g/user", "void * p"):
            recording.add(event, '"%p", REC->p', (declaration, "Q", 0x619f5b643140))
        self.assertEqual([fields == "p=0x619f5b643140" for fields in self.replay(recording)], [False, False, True])
        self.assertEqual(self.replay(recording, raw_pointers=True), ["p=0x619f5b643140"] * 3)

    def test_other_numbers_and_text_stay(self):
        recording = Recording()
        recording.add("g/e", '"%lld %lx", REC->lag, REC->pte', ("s64 lag", "q", -2_000_000_000), ("u64 pte", "Q", 0x8000000012345067),
                      ("u8 ones[8]", "8s", b"\xff" * 8), ("char text[24]", "24s", b"ffff888012345678abc"))
        self.assertEqual(self.replay(recording), ["lag=-2000000000 pte=0x8000000012345067 ones=ffffffffffffffff text=ffff888012345678abc"])


if __name__ == "__main__":
    unittest.main()
