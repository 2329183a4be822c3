/* SPDX-License-Identifier: GPL-2.0-only */
/* An input that the user named: a file, which is mapped, or a pipe, which is read once. */
#ifndef PERFSF_BASE_SOURCE_H
#define PERFSF_BASE_SOURCE_H

#include "util/base/diag.h"
#include "util/base/error.h"

#define SOURCE_HEAD_SIZE 4096

struct source {
	/* For messages: the path, or "standard input". */
	char *name;
	/* The first SOURCE_HEAD_SIZE bytes, or all of a shorter input. Never empty. */
	struct bytes head;
	/* The whole input, if it is a file or source__read_all() was called. Else empty. */
	struct bytes all;
	/* Another user owns the file, and not root. */
	bool foreign_owner;
	/* When a file last changed, in ns since 1970; else 0. */
	u64 modified;

	/* Private. */
	struct source *whole;
	int fd;
	bool mapped;
	u8 *buffer;
	size_t position;
};

/* Tells whether standard input is a pipe with data. Waits until the pipe has some or closes. */
bool source__stdin_has_data(void);
/* "-" is standard input. An empty input is an error. */
struct source *source__open(const char *path, GError **err);
/* Over bytes that the caller keeps alive. */
struct source *source__from_memory(const char *name, struct bytes bytes, GError **err);
/* Makes an input of @part, which lies within the bytes of @whole. */
struct source *source__from_part(struct source *whole, struct bytes part, GError **err);
/* Takes another reference, which source__free() gives up. */
struct source *source__get(struct source *source);
void source__free(struct source *source);
DEFINE_AUTO(source)

/* Makes @all valid for a pipe too. Not after source__read(). */
bool source__read_all(struct source *source, GError **err);
/* Reads on, from the start, until @size bytes or the end. Returns the count, or -1. */
ssize_t source__read(struct source *source, void *buffer, size_t size, GError **err);
/* Says that the bytes of @all from @start to @end will not be needed soon. */
void source__release(const struct source *source, size_t start, size_t end);
/* Says that @part, which lies within @all, will never be read again. */
void source__discard(const struct source *source, struct bytes part);
/* For the end of a reading: see file__survive_shrinking(). */
void source__warn_if_shrunk(const struct source *source, struct diag *diag);

#endif
