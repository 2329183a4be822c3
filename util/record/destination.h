/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a recording goes: a file, a series of files, or a pipe. */
#ifndef PERFSF_RECORD_DESTINATION_H
#define PERFSF_RECORD_DESTINATION_H

#include "util/base/error.h"
#include "util/base/vec.h"

struct capture;

struct destination {
	int fd;
	bool is_pipe;
	/* The name to use in messages. */
	const char *name;
	/* Once a signal has ended this capture, a pipe's reader has little time left. */
	const struct capture *capture;
	/* What the last destination__set_aside() did with the oldest file. */
	enum oldest_file {
		OLDEST_KEPT,
		OLDEST_DELETED,
		/* It was due to be deleted, but someone has moved it or made a link to it. */
		OLDEST_TAKEN,
	} oldest;

	/* Private. */
	char *path;
	/* Until it is claimed, the file is a memfd. */
	bool is_in_memory;
	/* The names of the files that were set aside and may still be deleted, oldest first. */
	VEC(char *) finished;
	s64 last_stamp;
	s64 waited_usec;
};

/* Opens a new file beside @path, and leaves @path as it is until destination__claim(). */
struct destination *destination__new(const char *path, GError **err);
void destination__free(struct destination *destination);
DEFINE_AUTO(destination)

/* Writes to the pipe of the destination that is @context. It waits for the reader. */
bool destination__send(void *context, const u8 *data, size_t size, GError **err);

/* Puts the new file in place, and keeps the one that was there as PATH.old. */
bool destination__claim(struct destination *destination, GError **err);
/*
 * Moves the file to PATH.TIMESTAMP, and returns that name, or NULL on failure. Unless @max_files is
 * 0, only that many of the files that were moved are kept.
 */
const char *destination__set_aside(struct destination *destination, u32 max_files, GError **err);
/* Opens the next file, after destination__set_aside(). It too must be claimed. */
bool destination__reopen(struct destination *destination, GError **err);

#endif
