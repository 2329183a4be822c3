/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a set when processes begin and end, and lets a live set forget what none of them needs. */
#ifndef PERFSF_OBJECT_LIFETIME_H
#define PERFSF_OBJECT_LIFETIME_H

#include "util/object/object.h"

enum process_event {
	/* A thread other than the first has exited. */
	PROCESS_LOST_THREAD,
	PROCESS_LOST_LEADER,
	/* The process has called exec, or its pid has gone to a new one. */
	PROCESS_REPLACED,
};

/* Tells a live set what became of the process that began at @start. */
void object_set__note_process(struct object_set *set, s32 pid, u64 start, enum process_event event,
			      u64 time);
/* Tells a live set that it has heard of all that happened to processes before @time. */
void object_set__note_time(struct object_set *set, u64 time);
/*
 * Tells a live set that records before @until were lost, so a process may be newer than it seems.
 */
void object_set__note_loss(struct object_set *set, u64 until);
/* Tells whether a process with generated code is sure to run the program that began at @start. */
bool object_set__jit_still_runs(struct object_set *set, s32 pid, u64 start);
/* Lets a live set look at any map file that is there before the new program can write to it. */
void object_set__note_exec(struct object_set *set, s32 pid, u64 time);

/* Looks ahead in a recording. It also adds any build-ids that it comes across to the set. */
typedef struct process_life process_life_reader(void *context, s32 pid, u64 start);
/* Any thread may call @reader, but one at a time. NULL ends that. */
void object_set__read_lives_with(struct object_set *set, process_life_reader *reader,
				 void *context);

/* Tells whether the file that was opened for the object is no longer at its path. */
bool object__is_deleted(struct object *object);

typedef void object_visitor(struct object *object, void *context);

/*
 * Frees the objects that have had no mapping for some calls, and first passes each to @visit. Their
 * files are closed. The other objects get new indexes and new copies of their strings. No other
 * thread may be using the set.
 */
void object_set__forget(struct object_set *set, object_visitor *visit, void *context);

#endif
