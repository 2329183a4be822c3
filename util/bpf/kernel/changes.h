/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changes the maps for the recorder. While a thread is in one of the bpf() calls for that, the
 * kernel drops its CPU's samples uncounted, and if the thread is preempted there, that lasts a time
 * slice.
 */
#ifndef PERFSF_BPF_KERNEL_CHANGES_H
#define PERFSF_BPF_KERNEL_CHANGES_H

#include "util/bpf/kernel/scripts.h"
#include "util/bpf/kernel/watched.h"

/* A node is too large for the stack. The recorder makes one change at a time. */
static struct file_key changed_key;
static struct node changed_value;

static __always_inline int change_map(void *map, __u32 key_size, __u32 value_size,
				      const struct map_change *change)
{
	if (bpf_copy_from_user(&changed_key, key_size, (void *)change->key))
		return -EFAULT;
	if (change->action == MAP_LOOK_UP)
		return bpf_map_lookup_elem(map, &changed_key) ? 0 : -ENOENT;
	if (change->action == MAP_DELETE)
		return (int)bpf_map_delete_elem(map, &changed_key);
	if (bpf_copy_from_user(&changed_value, value_size, (void *)change->value))
		return -EFAULT;
	return (int)bpf_map_update_elem(map, &changed_key, &changed_value,
					change->action == MAP_ADD ? BPF_NOEXIST : BPF_ANY);
}

SEC("syscall")
int perfsf_change(const struct map_change *change)
{
	switch (change->map) {
	case MAP_FILES:
		return change_map(&files, sizeof(struct file_key), sizeof(struct table), change);
	case MAP_NODES:
		return change_map(&nodes, sizeof(__u32), sizeof(struct node), change);
	case MAP_SHAPES:
		return change_map(&shapes, sizeof(union shape_key), sizeof(struct shape_entry),
				  change);
	case MAP_PROCESSES:
		return change_map(&processes, sizeof(__u32), sizeof(struct process_facts), change);
	case MAP_REPORTED_CODES:
		return change_map(&reported_codes, sizeof(__u32), sizeof(__u64), change);
	default:
		return change_map(&watched, sizeof(__u32), sizeof(__u64), change);
	}
}

#endif
