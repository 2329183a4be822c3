/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads files whose paths are not trusted, or that may change while they are read. */
#ifndef PERFSF_BASE_FILE_H
#define PERFSF_BASE_FILE_H

#include <sys/stat.h>

#include "util/base/error.h"

/*
 * Returns an O_PATH descriptor, or -1. Below /proc/PID/root, links and ".." lead where they do for
 * that process, and so never out of its root. The functions that follow find their files this way.
 */
int file__find(const char *path);
/*
 * Opens a regular file for reading, but never a FIFO, a device or a file of /proc or /sys. Returns
 * -1 on failure.
 */
int file__open_regular(const char *path, struct stat *status, GError **err);

/*
 * Maps a whole file, unless it is large and almost all holes. An empty file gives empty bytes. @fd
 * may be closed afterwards.
 */
bool file__map_fd(int fd, const char *path, struct bytes *mapping, GError **err);
bool file__map(const char *path, struct bytes *mapping, GError **err);
void file__unmap(struct bytes *mapping);
/* Gives back the memory behind part of a mapping. The bytes stay readable. */
void file__release_pages(const u8 *start, const u8 *end);

/*
 * After this call, if a mapped file shrinks, the lost part reads as zeros and does not raise
 * SIGBUS. file__shrank() tells whether that has happened since it was last called.
 */
void file__survive_shrinking(void);
bool file__shrank(void);

/*
 * Creates a file in @folder that has no name, and so vanishes if the process is killed before
 * file__link(). Returns -1 if the file system cannot do that, or /proc is missing.
 */
int file__create_unnamed(const char *folder, mode_t mode);
/* Fails if @path exists. On failure, errno is set. */
bool file__link(int fd, const char *path);

/* Writes all of @data, despite short writes and signals. On failure, errno is set. */
bool file__write_all(int fd, const void *data, size_t size);

#endif
