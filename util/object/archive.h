/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An archive holds a recording and the files that it needs. It is an uncompressed tar file, which
 * is read in place. Its entries are a marker, perf.data, and files named as in the build-id cache.
 * A recording in directory form has its parts in perf.data.0, perf.data.1 and so on.
 */
#ifndef PERFSF_OBJECT_ARCHIVE_H
#define PERFSF_OBJECT_ARCHIVE_H

#include <stdio.h>

#include "util/base/intern.h"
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
/* Returns that recording as an input, with its parts. */
struct source *archive__open_recording(const struct archive *archive, GError **err);
/* The result's data is NULL if there is no such entry. */
struct bytes archive__find(const struct archive *archive, const char *name);

/* The caller of these checks @file for write errors. */
void archive__write_start(FILE *file, const struct source *recording);
void archive__write_entry(FILE *file, const char *name, struct bytes content);
/* Writes the entry unless @written has its name, and adds the name. */
void archive__write_once(FILE *file, const char *name, struct bytes content,
			 struct string_pool *written);
void archive__write_end(FILE *file);

#endif
