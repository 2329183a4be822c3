/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording packed with the files that it needs: an uncompressed tar file, read in place. It
 * holds a marker, perf.data, and entries named as in the build-id cache.
 */
#ifndef PERFSF_OBJECT_ARCHIVE_H
#define PERFSF_OBJECT_ARCHIVE_H

#include <stdio.h>

#include "util/base/error.h"

struct archive;

bool archive__recognise(struct bytes head);
/* @bytes, the whole archive, must outlive it. Errors do not name the file. */
struct archive *archive__open(struct bytes bytes, GError **err);
void archive__free(struct archive *archive);
DEFINE_AUTO(archive)

/* The perf.data inside: for source__from_memory(). */
struct bytes archive__recording(const struct archive *archive);
/* Data is NULL where there is no such entry. */
struct bytes archive__find(const struct archive *archive, const char *name);

/* Write errors are left in @file. */
void archive__write_start(FILE *file, struct bytes recording);
void archive__write_entry(FILE *file, const char *name, struct bytes content);
void archive__write_end(FILE *file);

#endif
