/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading files whose paths are not trusted, or that may change while they are read. */
#ifndef PERFSF_BASE_FILE_H
#define PERFSF_BASE_FILE_H

#include <sys/stat.h>

#include "util/base/error.h"

/* Opens a regular file for reading, and never a FIFO or a device. -1 on failure. */
int file__open_regular(const char *path, struct stat *status, GError **err);

/* Maps a whole file. An empty file gives empty bytes. @fd may be closed afterwards. */
bool file__map_fd(int fd, const char *path, struct bytes *mapping, GError **err);
bool file__map(const char *path, struct bytes *mapping, GError **err);
void file__unmap(struct bytes *mapping);
/* Gives back the memory behind part of a mapping. The bytes stay readable. */
void file__release_pages(const u8 *start, const u8 *end);

/*
 * From now on, the lost part of a mapped file that shrinks reads as zeros and does not raise
 * SIGBUS. file__shrank() says whether that has happened since it was last asked.
 */
void file__survive_shrinking(void);
bool file__shrank(void);

/* Writes all of @data, across short writes and signals. False with errno set. */
bool file__write_all(int fd, const void *data, size_t size);

#endif
