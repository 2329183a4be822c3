/* SPDX-License-Identifier: GPL-2.0-only */
/* An open ELF file, and the key by which the BPF program knows it. */
#ifndef PERFSF_BPF_FILE_H
#define PERFSF_BPF_FILE_H

#include <sys/types.h>

#include "util/object/object.h"
#include "util/bpf/program.h"

struct keyed_file {
	struct file_key key;
	/* object__image() of this object is never NULL. */
	struct object *object;
	const struct bpf_code *code;

	/* Private. */
	struct object_set *set;
	const void *mapped;
};

/* Each of these returns NULL if the file cannot be read, or is not an ELF file. */
struct keyed_file *keyed_file__open(const struct bpf_code *code, const char *path);
struct keyed_file *keyed_file__open_vdso(const struct bpf_code *code);
/* Opens the file that a process has mapped from @start to @end, in any mount namespace. */
struct keyed_file *keyed_file__open_mapping(const struct bpf_code *code, pid_t pid, u64 start,
					    u64 end);
/* Opens the file that the BPF program asked for, and no other version of it. */
struct keyed_file *keyed_file__open_requested(const struct bpf_code *code,
					      const struct bpf_request *request);
void keyed_file__free(struct keyed_file *file);
DEFINE_AUTO(keyed_file)

static inline bool file_key__equal(const struct file_key *a, const struct file_key *b)
{
	return a->inode == b->inode && a->size == b->size && a->modified == b->modified &&
	       a->device == b->device && a->generation == b->generation && a->owner == b->owner;
}

/* Tells whether @path still leads to that version of the file. */
bool file_key__is_at(const struct file_key *key, const char *path);
/* Call this after reading the file. If it has changed, what was read must not be used. */
bool keyed_file__is_unchanged(const struct keyed_file *file);

#endif
