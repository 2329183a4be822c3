/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes perf.data, in host byte order. A file is whole and readable after every flush, and stays
 * so if a later write fails or the process is killed.
 */
#ifndef PERFSF_PERFDATA_WRITER_H
#define PERFSF_PERFDATA_WRITER_H

#include "util/base/diag.h"
#include "util/perfdata/record.h"

#define MAX_COMPRESSION_LEVEL 22

struct writer_options {
	/* The caller closes it. Unless @pipe is set, it must be an empty file that can seek. */
	int fd;
	/* The name to use in messages. */
	const char *name;
	/* Write in pipe form, where the events and features go first, as records. */
	bool pipe;
	/* If this is set, it writes a pipe's bytes in place of @fd. */
	bool (*send)(void *context, const u8 *data, size_t size, GError **err);
	void *context;
	/* The level for zstd, or 0 not to compress. */
	int compression_level;
	struct diag *diag;
};

struct writer;

/*
 * @recording must outlive the writer, and must already have all its events and ids. A feature is
 * encoded from the recording's fields if there are fields for it. Other features are copied.
 */
struct writer *writer__new(const struct recording *recording, const struct writer_options *options,
			   GError **err);
void writer__free(struct writer *writer);
DEFINE_AUTO(writer)

/* Records must come in time order. The writer adds FINISHED_ROUND records itself. */
bool writer__add(struct writer *writer, const union perf_event *record, GError **err);
bool writer__flush(struct writer *writer, GError **err);
/* Flushes, and stores the build-ids and sample times that the recording has by now. */
bool writer__finish(struct writer *writer, GError **err);

/* The bytes written so far, and those that wait for a flush. */
u64 writer__size(const struct writer *writer);

#endif
