/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds what the current task has mapped at an address, in the kernel's own tree. A copy kept by
 * the recorder would lag behind exec and dlopen, and bpf_find_vma() works only once a sample.
 *
 * No lock is held, so another thread may be changing the tree. A search that goes wrong is caught
 * at its end: the result must be an area of this process that contains the address.
 */
#ifndef PERFSF_BPF_KERNEL_MAPPINGS_H
#define PERFSF_BPF_KERNEL_MAPPINGS_H

#include "util/bpf/kernel/cpu.h"
#include "util/bpf/kernel/shared.h"

#define MAPLE_NODE_SIZE 256
#define MAPLE_TYPE_SHIFT 3
#define MAPLE_TYPE_MASK 15
#define MAPLE_MAX_PIVOTS 15
/* This height is enough for a million areas. */
#define MAPLE_MAX_HEIGHT 8

const volatile struct machine_facts machine SEC(MACHINE_SECTION);

struct area {
	__u64 start;
	__u64 end;
	/* The file offset of @start. */
	__u64 offset;
	bool executable;
	bool anonymous;
	struct file_key file;
};

struct mappings_version {
	/*
	 * It identifies the address space and is never reused. 0 if the kernel counts no changes.
	 */
	__u64 space;
	__u32 changes;
};

/* This is for BPF_CORE_READ(). Following a typed pointer is quicker, but slow to verify. */
static __always_inline struct task_struct *current_task(void)
{
	return (void *)bpf_get_current_task();
}

/* The kernel raises the count before a system call that has changed the mappings returns. */
static __always_inline struct mappings_version mappings_version(void)
{
	struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	struct mm_struct___before_6_14 *older = (void *)mm;

	if (mm && bpf_core_field_exists(older->mm_lock_seq))
		return (struct mappings_version){ address_space_id(mm), older->mm_lock_seq };
	if (mm && bpf_core_field_exists(mm->mm_lock_seq.sequence))
		return (struct mappings_version){ address_space_id(mm), mm->mm_lock_seq.sequence };
	return (struct mappings_version){};
}

/* The child of the node @entry that covers @address. Each pivot is the last address of a slot. */
__noinline __u64 maple_child(__u64 entry, __u64 address)
{
	__u64 node = entry & ~(__u64)(MAPLE_NODE_SIZE - 1);
	__u64 pivots[MAPLE_MAX_PIVOTS], child = 0;
	__u64 first_pivot = bpf_core_field_offset(struct maple_node, mr64.pivot);
	__u64 first_slot = bpf_core_field_offset(struct maple_node, mr64.slot);
	__u64 i;

	if (((entry >> MAPLE_TYPE_SHIFT) & MAPLE_TYPE_MASK) ==
	    bpf_core_enum_value(enum maple_type, maple_arange_64)) {
		first_pivot = bpf_core_field_offset(struct maple_node, ma64.pivot);
		first_slot = bpf_core_field_offset(struct maple_node, ma64.slot);
	}
	if (bpf_probe_read_kernel(pivots, sizeof(pivots), (void *)(node + first_pivot)))
		return 0;
	for (i = 0; i < MAPLE_MAX_PIVOTS && first_pivot + i * sizeof(__u64) < first_slot; i++)
		if (address <= pivots[i] || !pivots[i])
			break;
	bpf_probe_read_kernel(&child, sizeof(child),
			      (void *)(node + first_slot + i * sizeof(child)));
	return child;
}

static __always_inline struct vm_area_struct *maple_find(__u64 entry, __u64 address)
{
	for (int level = 0; level < MAPLE_MAX_HEIGHT && entry; level++) {
		__u64 type = (entry >> MAPLE_TYPE_SHIFT) & MAPLE_TYPE_MASK;

		entry = maple_child(entry, address);
		if (type == bpf_core_enum_value(enum maple_type, maple_leaf_64))
			return (struct vm_area_struct *)entry;
	}
	return NULL;
}

static __always_inline __u64 modification_time(struct inode *inode)
{
	if (bpf_core_field_exists(inode->i_mtime))
		return BPF_CORE_READ(inode, i_mtime.tv_sec) << 32 |
		       BPF_CORE_READ(inode, i_mtime.tv_nsec);
	if (bpf_core_field_exists(inode->__i_mtime))
		return BPF_CORE_READ(inode, __i_mtime.tv_sec) << 32 |
		       BPF_CORE_READ(inode, __i_mtime.tv_nsec);
	return BPF_CORE_READ(inode, i_mtime_sec) << 32 | BPF_CORE_READ(inode, i_mtime_nsec);
}

static __always_inline void describe_file(struct file_key *key, struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	key->inode = BPF_CORE_READ(inode, i_ino);
	key->size = BPF_CORE_READ(inode, i_size);
	key->modified = modification_time(inode);
	key->device = BPF_CORE_READ(inode, i_sb, s_dev);
	key->generation = BPF_CORE_READ(inode, i_generation);
	key->owner = BPF_CORE_READ(inode, i_uid.val);
}

/* Nonzero if @address is mapped. */
__noinline int find_area(struct area *area, __u64 address)
{
	struct mm_struct *mm = BPF_CORE_READ(current_task(), mm);
	struct vm_area_struct *vma;
	struct file *file;

	if (!area || !mm)
		return false;
	vma = maple_find((__u64)BPF_CORE_READ(mm, mm_mt.ma_root), address);
	if (!vma || BPF_CORE_READ(vma, vm_mm) != mm)
		return false;
	*area = (struct area){
		.start = BPF_CORE_READ(vma, vm_start),
		.end = BPF_CORE_READ(vma, vm_end),
		.executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC,
	};
	file = BPF_CORE_READ(vma, vm_file);
	/*
	 * A runtime may write its code through one mapping of a memfd, and run it through another.
	 */
	if (file && !((BPF_CORE_READ(vma, vm_flags) & VM_MAYSHARE) &&
		      !BPF_CORE_READ(file, f_inode, i_nlink))) {
		area->offset = BPF_CORE_READ(vma, vm_pgoff) * machine.page_size;
		describe_file(&area->file, file);
	} else if (!file && area->start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
		area->file.size = area->end - area->start;
	} else {
		area->anonymous = true;
	}
	return area->start <= address && address < area->end;
}

/* Tells whether anonymous memory lies where a file's text would. @other is room to work in. */
__noinline int may_be_moved_text(const struct area *area, struct area *other)
{
	struct mm_struct *mm = BPF_CORE_READ(current_task(), mm);
	__u64 inode;

	if (!area || !other || !mm)
		return false;
	if (area->start < BPF_CORE_READ(mm, end_code) && area->end > BPF_CORE_READ(mm, start_code))
		return true;
	if (!find_area(other, area->start - 1) || other->anonymous)
		return false;
	inode = other->file.inode;
	return find_area(other, area->end) && !other->anonymous && other->file.inode == inode;
}

#endif
