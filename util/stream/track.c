// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/track.h"

#include <sys/mman.h>

#include "util/perfdata/gaps.h"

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

static bool map(struct machine *machine, struct object_set *objects,
		const struct object_description *description, s32 tid)
{
	struct mapping mapping = { .start = description->start,
				   .object = object_set__add(objects, description) };
	struct thread *thread =
		description->kernel ? NULL : machine__thread(machine, description->pid, tid);

	if (!mapping.object || (!thread && !description->kernel))
		return false;
	if (__builtin_add_overflow(mapping.start, description->size, &mapping.end))
		mapping.end = UINT64_MAX;
	if (mapping.object->kind == OBJECT_MODULE)
		end_at_next_module(*machine__kernel(machine), &mapping);
	mapping.offset = mapping.object->absolute ? mapping.start : description->offset;
	return address_space__map(thread ? &thread->process->space : machine__kernel(machine),
				  &mapping);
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

static bool apply_mmap(struct machine *machine, struct object_set *objects,
		       const union perf_event *raw)
{
	u16 cpumode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct object_description description = {
		.path = raw->mmap.filename,
		.pid = raw->mmap.pid,
		.kernel = cpumode == PERF_RECORD_MISC_KERNEL,
		.start = raw->mmap.start,
		.size = raw->mmap.len,
		.offset = raw->mmap.pgoff,
	};

	if ((raw->header.misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return true;
	if (raw->header.type == PERF_RECORD_MMAP2) {
		if (raw->mmap2.prot && !(raw->mmap2.prot & PROT_EXEC))
			return true;
		describe_file(&description, &raw->mmap2);
	}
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

bool track__apply(struct machine *machine, struct object_set *objects, const union perf_event *raw)
{
	switch (raw->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return apply_mmap(machine, objects, raw);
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
		machine__exit(machine, raw->fork.tid);
		return true;
	default:
		return true;
	}
}
