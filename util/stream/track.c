// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/track.h"

#include <sys/mman.h>

#include "util/object/companions.h"
#include "util/object/lifetime.h"
#include "util/object/script-frames.h"
#include "util/perfdata/chains.h"
#include "util/perfdata/gaps.h"
#include "util/runtime/runtime.h"
#include "util/runtime/walker.h"

bool mapping__is_lost(const struct mapping *mapping)
{
	return mapping && mapping->object->kind == OBJECT_OTHER &&
	       !strcmp(mapping->object->path, LOST_MAPPING_PATH);
}

/*
 * From Linux 6.4 a module's size counts parts that lie elsewhere, so perf records ranges that
 * overlap. Code is at the start of each, and cannot reach past the start of another module.
 */
static void end_at_next_module(const struct address_space *kernel, struct mapping *module)
{
	for (const struct mapping *next = address_space__next(kernel, module->start);
	     next && next->start < module->end; next = address_space__next(kernel, next->start))
		if (next->object->kind == OBJECT_MODULE &&
		    !object__address(next->object, next->start))
			module->end = next->start;
}

static void mark_generated_code(const struct mapping *mapping, void *context)
{
	const struct process *process = context;

	if (mapping->object->kind == OBJECT_JIT)
		__atomic_store_n(&mapping->object->runtimes, process->runtimes, __ATOMIC_RELAXED);
}

/* A walker runs on any thread, so the object of its frames is added here. */
static void add_runtimes(struct process *process, struct object_set *objects, u32 set)
{
	const struct runtime *runtime = runtimes__first(set);

	if (!(set & ~process->runtimes))
		return;
	process->runtimes |= set;
	if (runtime->walker && object_set__is_live(objects))
		object_set__add_function(
			objects, &(struct script_function){ runtime->walker->module, "", "" });
	address_space__for_each(process->space, mark_generated_code, process);
}

static void note_mapping(struct process *process, struct object_set *objects,
			 const struct mapping *mapping)
{
	struct object *object = mapping->object;

	process->newest_mapping = mapping->start;
	process->has_jit |= object->kind == OBJECT_JIT;
	process->has_dump |= object->kind == OBJECT_OTHER && object_path__is_dump(object->path);
	mark_generated_code(mapping, process);
	if (object->kind != OBJECT_FILE)
		return;
	if (process->awaits_program)
		process->program = object;
	process->awaits_program = false;
	__atomic_store_n(&object->runtimes, runtimes__of_file(object->path), __ATOMIC_RELAXED);
	add_runtimes(process, objects, object->runtimes);
}

/* A library may have been unloaded, but anonymous code in the place of a program's is its text. */
static bool replaces_program(const struct process *process,
			     const struct object_description *description)
{
	const struct mapping *known = address_space__find(process->space, description->start);

	return known && known->object == process->program &&
	       description->size <= known->end - description->start &&
	       (description->generated || object_path__is_anonymous(description->path));
}

static bool map(struct machine *machine, struct object_set *objects,
		struct object_description *description, s32 tid)
{
	struct mapping mapping = { .start = description->start };
	struct thread *thread =
		description->kernel ? NULL : machine__thread(machine, description->pid, tid);

	if (thread && replaces_program(thread->process, description))
		return true;
	description->process_start = thread ? thread->process->start : 0;
	mapping.object = object_set__add(objects, description);
	if (!mapping.object || (!thread && !description->kernel))
		return false;
	if (__builtin_add_overflow(mapping.start, description->size, &mapping.end))
		mapping.end = UINT64_MAX;
	if (mapping.object->kind == OBJECT_MODULE)
		end_at_next_module(*machine__kernel(machine), &mapping);
	mapping.offset = mapping.object->absolute ? mapping.start : description->offset;
	mapping.holders = object__holders(mapping.object);
	if (thread)
		note_mapping(thread->process, objects, &mapping);
	return address_space__map(thread ? &thread->process->space : machine__kernel(machine),
				  &mapping);
}

void track__identify_file(struct perf_record_mmap2 *mmap2,
			  const struct object_description *description)
{
	mmap2->maj = mmap2->min = 0;
	if (description->build_id.size) {
		mmap2->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		mmap2->build_id_size = description->build_id.size;
		memcpy(mmap2->build_id, description->build_id.bytes, sizeof(mmap2->build_id));
		return;
	}
	mmap2->maj = description->major;
	mmap2->min = description->minor;
	mmap2->ino = description->inode;
	mmap2->ino_generation = description->generation;
}

static void describe_file(struct object_description *description,
			  const struct perf_record_mmap2 *mmap2)
{
	description->path = mmap2->filename;
	if (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		description->build_id = build_id__make(
			mmap2->build_id, MIN(mmap2->build_id_size, sizeof(mmap2->build_id)));
		return;
	}
	description->major = mmap2->maj;
	description->minor = mmap2->min;
	description->inode = mmap2->ino;
	description->generation = mmap2->ino_generation;
}

static bool is_guest(u16 cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

static bool maps_code(const union perf_event *raw)
{
	return !(raw->header.misc & PERF_RECORD_MISC_MMAP_DATA) &&
	       !is_guest(raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) &&
	       (raw->header.type != PERF_RECORD_MMAP2 || !raw->mmap2.prot ||
		(raw->mmap2.prot & PROT_EXEC));
}

/*
 * Loaders map files privately, and perf inject shares libraries. Other code is written meanwhile.
 */
static bool is_shared_code(const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_MMAP2 && (raw->mmap2.flags & MAP_SHARED) &&
	       !(raw->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) &&
	       *raw->mmap2.filename == '/' && !g_str_has_suffix(raw->mmap2.filename, ".so");
}

bool track__maps_generated_code(const union perf_event *raw)
{
	const char *path =
		raw->header.type == PERF_RECORD_MMAP2 ? raw->mmap2.filename : raw->mmap.filename;

	return maps_code(raw) && (object_path__is_anonymous(path) ||
				  (is_shared_code(raw) && !object_path__is_dump(path)));
}

static bool apply_mmap(struct machine *machine, struct object_set *objects,
		       const struct record *record)
{
	const union perf_event *raw = record->raw;
	u16 cpumode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct object_description description = {
		.path = raw->mmap.filename,
		.pid = raw->mmap.pid,
		.time = record->sample.time,
		.kernel = cpumode == PERF_RECORD_MISC_KERNEL,
		.generated = is_shared_code(raw),
		.start = raw->mmap.start,
		.size = raw->mmap.len,
		.offset = raw->mmap.pgoff,
	};

	if (!maps_code(raw))
		return true;
	if (raw->header.type == PERF_RECORD_MMAP2)
		describe_file(&description, &raw->mmap2);
	/*
	 * If kernel addresses are hidden, perf writes zeros. The kernel then covers all addresses.
	 */
	if (description.kernel && !description.start && !description.size &&
	    g_str_has_prefix(description.path, "[kernel.kallsyms]"))
		description.size = UINT64_MAX;
	return map(machine, objects, &description, raw->mmap.tid);
}

static bool apply_kernel_symbol(struct machine *machine, struct object_set *objects,
				const struct perf_record_ksymbol *symbol)
{
	struct object_description description = {
		.path = symbol->name,
		.pid = -1,
		.kernel = true,
		.kernel_symbol = true,
		.start = symbol->addr,
		.size = symbol->len,
	};

	return (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) ||
	       map(machine, objects, &description, -1);
}

bool track__begins_process(const union perf_event *raw)
{
	if (raw->header.type == PERF_RECORD_FORK)
		return raw->fork.pid == raw->fork.tid && raw->fork.pid != raw->fork.ppid;
	return track__is_exec(raw);
}

static void note_process(struct machine *machine, struct object_set *objects,
			 const struct record *record, enum process_event event)
{
	const struct process *process = machine__find_process(machine, record->raw->comm.pid);

	if (process)
		object_set__note_process(objects, process->pid, process->start, event,
					 record->sample.time);
}

struct inheritance {
	struct process *child;
	bool out_of_memory;
};

/* From the fork on, parent and child may generate different code at the same address. */
static void inherit_mapping(const struct mapping *inherited, void *context)
{
	struct inheritance *inheritance = context;
	struct process *child = inheritance->child;
	struct mapping own = *inherited;

	if (!own.object || own.object->kind != OBJECT_JIT || inheritance->out_of_memory)
		return;
	own.object = object_set__add_forked(own.object, child->pid, child->start);
	own.holders = own.object ? object__holders(own.object) : NULL;
	inheritance->out_of_memory = !own.object || !address_space__map(&child->space, &own);
	child->has_jit = true;
	if (own.object)
		mark_generated_code(&own, child);
}

static bool inherit_generated_code(struct process *child)
{
	struct address_space *space = address_space__get(child->space);
	struct inheritance inheritance = { child };

	address_space__for_each(space, inherit_mapping, &inheritance);
	address_space__put(space);
	return !inheritance.out_of_memory;
}

static bool begin_process(struct machine *machine, struct object_set *objects,
			  const struct record *record)
{
	const union perf_event *raw = record->raw;
	struct process *process = machine__find_process(machine, raw->comm.pid), *parent;

	if (!process)
		return true;
	process->start = record->sample.time;
	process->has_jit = false;
	process->awaits_program = raw->header.type == PERF_RECORD_COMM;
	parent = process->awaits_program ? NULL : machine__find_process(machine, raw->fork.ppid);
	process->runtimes = parent ? parent->runtimes : 0;
	process->interpreter = parent ? parent->interpreter : 0;
	process->newest_mapping = 0;
	process->has_dump = parent && parent->has_dump;
	process->program = parent ? parent->program : NULL;
	if (process->awaits_program)
		object_set__note_exec(objects, process->pid, process->start);
	return !parent || !parent->has_jit || inherit_generated_code(process);
}

/* A recording numbers its frames as a set does. After a damaged record, no more are defined. */
static void define_frame(struct object_set *objects, const union perf_event *raw)
{
	struct frame_definition frame;
	struct script_function function;

	if (!chains__read_frame(raw, &frame) || object_set__frame(objects, frame.number) ||
	    (frame.number && !object_set__frame(objects, frame.number - 1)))
		return;
	function = (struct script_function){ frame.module, frame.name, frame.file,
					     frame.function_line };
	object_set__add_frame(objects, object_set__add_function(objects, &function), frame.line,
			      frame.host);
}

static bool apply(struct machine *machine, struct object_set *objects, const struct record *record)
{
	const union perf_event *raw = record->raw;

	switch (raw->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return apply_mmap(machine, objects, record);
	case PERF_RECORD_HEADER_EVENT_TYPE:
		define_frame(objects, raw);
		return true;
	case PERF_RECORD_KSYMBOL:
		return apply_kernel_symbol(machine, objects, &raw->ksymbol);
	case PERF_RECORD_COMM:
		return machine__rename(machine, raw->comm.pid, raw->comm.tid,
				       (const char *)raw + offsetof(struct perf_record_comm, comm),
				       raw->header.misc & PERF_RECORD_MISC_COMM_EXEC);
	case PERF_RECORD_FORK:
		return machine__fork(machine, raw->fork.pid, raw->fork.tid, raw->fork.ppid,
				     raw->fork.ptid,
				     !(raw->header.misc & PERF_RECORD_MISC_FORK_EXEC));
	case PERF_RECORD_EXIT:
		note_process(machine, objects, record,
			     raw->fork.pid == raw->fork.tid ? PROCESS_LOST_LEADER :
							      PROCESS_LOST_THREAD);
		machine__exit(machine, raw->fork.tid);
		return true;
	default:
		return true;
	}
}

bool track__apply(struct machine *machine, struct object_set *objects, const struct record *record)
{
	if (!track__begins_process(record->raw))
		return apply(machine, objects, record);
	note_process(machine, objects, record, PROCESS_REPLACED);
	return apply(machine, objects, record) && begin_process(machine, objects, record);
}

void track__add_build_ids(struct object_set *objects, const struct recording *recording, u32 first)
{
	for (u32 i = first; i < recording->build_ids.nr; i++) {
		const struct recorded_build_id *entry = &recording->build_ids.at[i];

		if (!is_guest(entry->cpumode))
			object_set__add_build_id(objects, entry->path,
						 build_id__make(entry->bytes, entry->size));
	}
}
