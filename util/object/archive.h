/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording compressed with the files that it needs: an uncompressed tar file, read in place. It
 * holds a marker, perf.data, and entries named as in the build-id cache.
 */
#ifndef PERFSF_OBJECT_ARCHIVE_H
#define PERFSF_OBJECT_ARCHIVE_H

#include <stdio.h>

#include "util/base/source.h"

struct archive;

bool archive__recognise(struct bytes head);
/* Reads all of @source, and takes a reference to it. */
struct archive *archive__open(struct source *source, GError **err);
/* Takes another reference, which archive__free() gives up. */
struct archive *archive__get(struct archive *archive);
void archive__free(struct archive *archive);
DEFINE_AUTO(archive)
/* Gives back memory. The recording cannot be read afterwards, but the other entries can. */
void archive__trim(struct archive *archive);

/* Returns the perf.data inside the archive. */
struct bytes archive__recording(const struct archive *archive);
/* Data is NULL where there is no such entry. */
struct bytes archive__find(const struct archive *archive, const char *name);

/* Write errors are left in @file. */
void archive__write_start(FILE *file, struct bytes recording);
void archive__write_entry(FILE *file, const char *name, struct bytes content);
void archive__write_end(FILE *file);

#endif
