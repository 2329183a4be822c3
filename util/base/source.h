/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads an input that the user named. A file is mapped, and a pipe is read once. */
#ifndef PERFSF_BASE_SOURCE_H
#define PERFSF_BASE_SOURCE_H

#include "util/base/diag.h"
#include "util/base/error.h"
#include "util/base/vec.h"

#define SOURCE_HEAD_SIZE 4096

struct source {
	/* The name to use in messages: the path, or "standard input". */
	char *name;
	/* The first SOURCE_HEAD_SIZE bytes, or all of a shorter input. It is never empty. */
	struct bytes head;
	/* The whole input. For a pipe, this is empty until source__read_all() is called. */
	struct bytes all;
	/* The file belongs to neither this user nor root. */
	bool foreign_owner;
	/* The time when the file last changed, in ns since 1970, or 0 for a pipe. */
	u64 modified;
	/* For a directory that perf wrote, the above is its file "data", and these are data.N. */
	VEC(struct source *) parts;
	/* The lowest N for which it has no data.N, and 1 more than the highest that it has. */
	u64 first_missing_part, end_of_parts;

	/* The remaining fields are private. */
	struct source *whole;
	int fd;
	bool mapped;
	u8 *buffer;
	size_t position;
};

/* Tells whether standard input is a pipe with data. Waits until the pipe has some or closes. */
bool source__stdin_has_data(void);
/* A @path of "-" means standard input. An empty input is an error. */
struct source *source__open(const char *path, GError **err);
/* The same, where messages should call the file @name. */
struct source *source__open_as(const char *path, const char *name, GError **err);
/* Makes an input of @bytes, which the caller must keep alive. */
struct source *source__from_memory(const char *name, struct bytes bytes, GError **err);
/* Makes an input of @part, which lies within the bytes of @whole. */
struct source *source__from_part(struct source *whole, struct bytes part, GError **err);
/* Makes @part the next of @source's parts, and takes it over even on failure. It may be NULL. */
bool source__add_part(struct source *source, struct source *part, GError **err);
/* Takes another reference, which source__free() gives up. */
struct source *source__get(struct source *source);
void source__free(struct source *source);
DEFINE_AUTO(source)

/* Fills in @all for a pipe too. It must not be called after source__read(). */
bool source__read_all(struct source *source, GError **err);
/* Reads the next @size bytes, or fewer at the end. Returns their number, or -1 on failure. */
ssize_t source__read(struct source *source, void *buffer, size_t size, GError **err);
/* Says that the bytes of @all from @start to @end will not be needed soon. */
void source__release(const struct source *source, size_t start, size_t end);
/* Says that @part, which lies within @all, will never be read again. */
void source__discard(const struct source *source, struct bytes part);
/* Call this when reading has finished. See file__survive_shrinking(). */
void source__warn_if_shrunk(const struct source *source, struct diag *diag);

#endif
