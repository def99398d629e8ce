/* Where each member of ABI 1 lies on a 64-bit machine. Compiled against both the frozen headers and
 * the current ones: a member may be appended, and none may move. */
#include <probesd/plugin.h>
#include <probesd/topics.h>
#ifdef PROBESD_HOST_HAS_SERVICES
#include <probesd/elf_functions.h>
#include <probesd/pointer_hash.h>
#include <probesd/tracks.h>
#include <probesd/unwinder.h>
#endif

#define AT(type, member, offset)                                                               \
    _Static_assert(sizeof(void *) != 8 || offsetof(struct probesd_##type, member) == (offset), \
                   #type "." #member " has moved")
#define FIXED_SIZE(type, size)                                                     \
    _Static_assert(sizeof(void *) != 8 || sizeof(struct probesd_##type) == (size), \
                   #type " must not grow")
#define GROWS_FROM(type, size)                                                     \
    _Static_assert(sizeof(void *) != 8 || sizeof(struct probesd_##type) >= (size), \
                   #type " has shrunk")
#define IS(constant, value) _Static_assert((constant) == (value), #constant " has changed")

AT(choice, name, 0);
AT(choice, number, 8);
FIXED_SIZE(choice, 16);

AT(option, size, 0);
AT(option, type, 4);
AT(option, flags, 6);
AT(option, name, 8);
AT(option, help, 16);
AT(option, default_value, 24);
AT(option, choices, 32);
AT(option, members, 40);
AT(option, min, 48);
AT(option, max, 56);
GROWS_FROM(option, 64);

AT(value, size, 0);
AT(value, is_set, 4);
AT(value, integer, 8);
AT(value, real, 16);
AT(value, name, 24);
AT(value, string, 32);
AT(value, count, 40);
AT(value, items, 48);
GROWS_FROM(value, 56);

AT(writer, cursor, 0);
AT(writer, limit, 8);
AT(writer, host, 16);
AT(writer, epoch, 24);
AT(writer, reserved, 28);
FIXED_SIZE(writer, 32);

AT(source, size, 0);
AT(source, command_pid, 4);
AT(source, host, 8);
AT(source, options, 16);
AT(source, writer, 24);
GROWS_FROM(source, 32);

AT(argument, name, 0);
AT(argument, text, 8);
AT(argument, number, 16);
FIXED_SIZE(argument, 24);

AT(host, size, 0);
AT(host, metatrace_tags, 4);
AT(host, now, 8);
AT(host, log, 16);
AT(host, fail, 24);
AT(host, nearest_name, 32);
AT(host, acknowledge, 40);
AT(host, report_loss, 48);
AT(host, declare_replay, 56);
AT(host, finish, 64);
AT(host, new_writer, 72);
AT(host, set_patience, 80);
AT(host, begin_packet, 88);
AT(host, end_packet, 96);
AT(host, commit, 104);
AT(host, track, 112);
AT(host, counter, 120);
AT(host, real_counter, 128);
AT(host, event, 136);
AT(host, watch_timer, 144);
AT(host, watch_fd, 152);
AT(host, cancel_watch, 160);
AT(host, subscribe, 168);
AT(host, has_subscribers, 176);
AT(host, publish, 184);
AT(host, trigger, 192);
AT(host, metatrace, 200);
AT(host, record_metatrace, 208);
GROWS_FROM(host, 216);

AT(plugin, size, 0);
AT(plugin, abi_major, 4);
AT(plugin, name, 8);
AT(plugin, help, 16);
AT(plugin, options, 24);
AT(plugin, state_size, 32);
AT(plugin, flags, 40);
AT(plugin, min_host_size, 44);
AT(plugin, check, 48);
AT(plugin, setup, 56);
AT(plugin, start, 64);
AT(plugin, sample, 72);
AT(plugin, flush, 80);
AT(plugin, clear_state, 88);
AT(plugin, stop, 96);
AT(plugin, destroy, 104);
AT(plugin, action, 112);
GROWS_FROM(plugin, 120);

AT(inode, device, 0);
AT(inode, inode, 8);
FIXED_SIZE(inode, 16);

IS(PROBESD_BOOL, 1);
IS(PROBESD_INT, 2);
IS(PROBESD_DOUBLE, 3);
IS(PROBESD_STRING, 4);
IS(PROBESD_ENUM, 5);
IS(PROBESD_OBJECT, 6);
IS(PROBESD_REPEATED, 1);
IS(PROBESD_REQUIRED, 2);
IS(PROBESD_ROOT_ONLY, 4);
IS(PROBESD_UNSUPPORTED, 8);
IS(PROBESD_WIRE_VARINT, 0);
IS(PROBESD_WIRE_FIXED64, 1);
IS(PROBESD_WIRE_BYTES, 2);
IS(PROBESD_LOG_WARNING, 1);
IS(PROBESD_LOG_INFO, 2);
IS(PROBESD_LOG_RESULT, 3);
IS(PROBESD_TRACK_SLICES, 1);
IS(PROBESD_TRACK_COUNTER, 2);
IS(PROBESD_SLICE_BEGIN, 1);
IS(PROBESD_SLICE_END, 2);
IS(PROBESD_INSTANT, 3);
IS(PROBESD_ESSENTIAL, 1);
IS(PROBESD_FOR_ROOT, 4);
IS(PROBESD_OBSERVER, 2);
IS(PROBESD_META_HOST, 1);
IS(PROBESD_META_FTRACE, 2);
IS(PROBESD_META_PLUGINS, 4);

/* Appended in 0.2, and so missing from the frozen headers. */
#ifdef PROBESD_HOST_COUNTS_EVENTS
AT(host, count_events, 216);
#endif

/* Appended in 0.3. */
#ifdef PROBESD_HOST_HAS_SERVICES
AT(host, get_service, 224);
AT(source, is_restricted, 32);
AT(source, owner_uid, 40);

AT(frame, function, 0);
AT(frame, module, 8);
AT(frame, source_file, 16);
AT(frame, build_id, 24);
AT(frame, address, 32);
AT(frame, digest, 40);
AT(frame, line, 48);
AT(frame, build_id_size, 52);
AT(frame, kind, 54);
FIXED_SIZE(frame, 56);

AT(stack, frames, 0);
AT(stack, count, 8);
AT(stack, is_truncated, 12);
FIXED_SIZE(stack, 16);

AT(stack_service, size, 0);
AT(stack_service, begin_packet, 8);
AT(stack_service, intern, 16);
AT(stack_service, take_interned, 24);
GROWS_FROM(stack_service, 32);

AT(track_key, pid, 0);
AT(track_key, tid, 4);
AT(track_key, name, 8);
AT(track_key, lane, 16);
FIXED_SIZE(track_key, 24);

AT(track_service, size, 0);
AT(track_service, event, 8);
AT(track_service, counter, 16);
GROWS_FROM(track_service, 24);

AT(kernel_symbol, name, 0);
AT(kernel_symbol, address, 8);
AT(kernel_symbol, id, 16);
FIXED_SIZE(kernel_symbol, 24);

AT(kernel_symbol_service, size, 0);
AT(kernel_symbol_service, open, 8);
AT(kernel_symbol_service, parse, 16);
AT(kernel_symbol_service, close, 24);
AT(kernel_symbol_service, find, 32);
AT(kernel_symbol_service, refresh, 40);
AT(kernel_symbol_service, get_frames, 48);
AT(kernel_symbol_service, lowest_address, 56);
GROWS_FROM(kernel_symbol_service, 64);

AT(pointer_hash, first, 0);
AT(pointer_hash, span, 8);
AT(pointer_hash, key, 16);
FIXED_SIZE(pointer_hash, 40);

AT(pointer_hash_service, size, 0);
AT(pointer_hash_service, get, 8);
GROWS_FROM(pointer_hash_service, 16);

AT(mapping, size, 0);
AT(mapping, pid, 4);
AT(mapping, start, 8);
AT(mapping, length, 16);
AT(mapping, file_offset, 24);
AT(mapping, device_major, 32);
AT(mapping, device_minor, 36);
AT(mapping, inode, 40);
AT(mapping, inode_generation, 48);
AT(mapping, path, 56);
GROWS_FROM(mapping, 64);

AT(sample, size, 0);
AT(sample, pid, 4);
AT(sample, kernel_addresses, 8);
AT(sample, kernel_functions, 16);
AT(sample, kernel_count, 24);
AT(sample, user_addresses, 32);
AT(sample, user_count, 40);
AT(sample, registers, 48);
AT(sample, stack, 56);
AT(sample, stack_size, 64);
GROWS_FROM(sample, 72);

AT(unwinder_service, size, 0);
AT(unwinder_service, create, 8);
AT(unwinder_service, destroy, 16);
AT(unwinder_service, add_mapping, 24);
AT(unwinder_service, note_fork, 32);
AT(unwinder_service, note_exec, 40);
AT(unwinder_service, note_exit, 48);
AT(unwinder_service, note_loss, 56);
AT(unwinder_service, prefetch, 64);
AT(unwinder_service, unwind, 72);
AT(unwinder_service, keep, 80);
AT(unwinder_service, release, 88);
GROWS_FROM(unwinder_service, 96);

AT(elf_function, size, 0);
AT(elf_function, flags, 4);
AT(elf_function, symbol, 8);
AT(elf_function, name, 16);
AT(elf_function, file_offset, 24);
AT(elf_function, code_size, 32);
GROWS_FROM(elf_function, 40);

AT(elf_function_service, size, 0);
AT(elf_function_service, for_each, 8);
GROWS_FROM(elf_function_service, 16);
#endif
