/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fields of the kernel's structures that the program reads. libbpf finds their offsets in the
 * running kernel's BTF. A suffix after "___" marks another version of the same structure.
 */
#ifndef PERFSF_BPF_KERNEL_TYPES_H
#define PERFSF_BPF_KERNEL_TYPES_H

#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define VM_EXEC 4
#define VM_MAYSHARE 0x80

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct perf_event_attr {
	__u64 sig_data;
};

struct perf_event {
	struct perf_event_attr attr;
	struct perf_event *parent;
	__u64 id;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

enum maple_type {
	maple_leaf_64 = 1,
	maple_range_64,
	maple_arange_64,
};

struct maple_node {
	struct maple_range_64 {
		unsigned long pivot[15];
		void *slot[16];
	} mr64;
	struct maple_arange_64 {
		unsigned long pivot[9];
		void *slot[10];
	} ma64;
};

struct maple_tree {
	void *ma_root;
};

typedef struct {
	long long counter;
} atomic64_t;

/* Each CPU has only one of the first two. */
typedef struct {
	__u64 ctx_id;
	atomic64_t id;
	void *vdso;
} mm_context_t;

struct mm_struct {
	struct maple_tree mm_mt;
	mm_context_t context;
	unsigned long start_code, end_code;
	struct seqcount {
		unsigned int sequence;
	} mm_lock_seq;
};

struct mm_struct___before_6_14 {
	int mm_lock_seq;
};

struct super_block {
	__u32 s_dev;
};

typedef struct {
	__u32 val;
} kuid_t;

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct inode {
	kuid_t i_uid;
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	__u32 i_generation;
	unsigned int i_nlink;
	/* The time is in these from Linux 6.11 on, in the next from 6.7, and before in the last. */
	long long i_mtime_sec;
	__u32 i_mtime_nsec;
	struct timespec64 __i_mtime;
	struct timespec64 i_mtime;
};

struct file {
	struct inode *f_inode;
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

/* Each CPU has only one of these. */
struct thread_struct {
	unsigned long fsbase;
	struct {
		unsigned long tp_value;
	} uw;
};

struct task_struct {
	struct thread_struct thread;
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct task_struct *group_leader, *real_parent;
	__u64 start_time;
};

#pragma clang attribute pop

#endif
