// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/capture/capture.h"

/* After a signal, we wait this long in all for a pipe's reader. */
#define READER_GRACE_SECONDS 2
#define SIGNAL_CHECK_MSEC 100
#define USEC_PER_STAMP 10000
#define STAMPS_A_SECOND 100

/* A folder that takes no file should be refused before the command starts. */
static bool can_create_in(const char *folder)
{
	g_autofree char *probe = g_build_filename(folder, ".perf-sf-XXXXXX", NULL);
	int fd = g_mkstemp_full(probe, O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0)
		return false;
	close(fd);
	return !unlink(probe);
}

/* A file without a name leaves nothing behind if we are killed. NFS, for one, has no such files. */
bool destination__reopen(struct destination *destination, GError **err)
{
	g_autofree char *folder = g_path_get_dirname(destination->path);

	if (destination->fd >= 0)
		close(destination->fd);
	destination->fd = file__create_unnamed(folder, 0600);
	destination->is_in_memory = destination->fd < 0;
	if (destination->is_in_memory && can_create_in(folder))
		destination->fd = memfd_create("perf.data", MFD_CLOEXEC);
	return destination->fd >= 0 || fail_errno(err, "cannot create %s", destination->name);
}

static bool open_stream(struct destination *destination, const char *path, GError **err)
{
	bool standard = !strcmp(path, "-");

	destination->is_pipe = true;
	destination->name = standard ? "standard output" : path;
	destination->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) :
				     open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (destination->fd < 0)
		return fail_errno(err, "cannot write %s", destination->name);
	return !isatty(destination->fd) ||
	       fail(err, "%s is a terminal: send the recording to a file or a pipe",
		    destination->name);
}

static bool open_file(struct destination *destination, const char *path, GError **err)
{
	/* If the path is a symbolic link, its target is replaced and the link stays. */
	g_autofree char *target = realpath(path, NULL);

	destination->name = path;
	destination->path = g_strdup(target ?: path);
	return destination__reopen(destination, err);
}

struct destination *destination__new(const char *path, GError **err)
{
	AUTO(destination) *destination = g_new0(struct destination, 1);
	struct stat status;
	bool stream = !strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode));

	destination->fd = -1;
	if (!(stream ? open_stream : open_file)(destination, path, err))
		return NULL;
	return g_steal_pointer(&destination);
}

void destination__free(struct destination *destination)
{
	if (destination->fd >= 0)
		close(destination->fd);
	vec__for_each(name, &destination->finished)
		g_free(*name);
	vec__release(&destination->finished);
	g_free(destination->path);
	g_free(destination);
}

/* The signals that end a capture are blocked, so they would not interrupt a write. */
static bool await_reader(struct destination *destination, GError **err)
{
	struct pollfd output = { destination->fd, POLLOUT };

	while (!poll(&output, 1, 0)) {
		s64 began = g_get_monotonic_time();

		if (destination->waited_usec >= READER_GRACE_SECONDS * G_USEC_PER_SEC)
			return fail(err,
				    "the reader of %s has stalled, so the recording is cut short",
				    destination->name);
		poll(&output, 1, SIGNAL_CHECK_MSEC);
		if (capture__was_told_to_stop(destination->capture))
			destination->waited_usec += g_get_monotonic_time() - began;
	}
	return true;
}

/* A ready pipe takes PIPE_BUF bytes at once. O_NONBLOCK would affect others who share it. */
bool destination__send(void *context, const u8 *data, size_t size, GError **err)
{
	struct destination *destination = context;
	size_t piece = lseek(destination->fd, 0, SEEK_CUR) < 0 ? PIPE_BUF : size;

	for (size_t done = 0; done < size; done += piece) {
		if (!await_reader(destination, err))
			return false;
		if (!file__write_all(destination->fd, data + done, MIN(piece, size - done)))
			return fail_errno(err, "cannot write %s", destination->name);
	}
	return true;
}

/* The file is opened again, because the old descriptor would go on showing it as deleted. */
static bool link_to_path(struct destination *destination)
{
	struct stat ours, named;
	int fd;

	if (!file__link(destination->fd, destination->path))
		return false;
	fd = open(destination->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return true;
	if (!fstat(fd, &named) && !fstat(destination->fd, &ours) && named.st_dev == ours.st_dev &&
	    named.st_ino == ours.st_ino)
		dup3(fd, destination->fd, O_CLOEXEC);
	close(fd);
	return true;
}

static bool copy_to_path(struct destination *destination)
{
	int fd = open(destination->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t offset = 0;
	ssize_t sent;
	bool copied;

	if (fd < 0)
		return false;
	while ((sent = sendfile(fd, destination->fd, &offset, INT_MAX)) > 0)
		;
	copied = !sent && dup3(fd, destination->fd, O_CLOEXEC) >= 0;
	close(fd);
	return copied;
}

bool destination__claim(struct destination *destination, GError **err)
{
	g_autofree char *old = g_strconcat(destination->path, ".old", NULL);
	struct stat status;

	if (destination->is_pipe)
		return true;
	if (!stat(destination->path, &status) && status.st_size && rename(destination->path, old))
		return fail_errno(err, "cannot keep %s as %s", destination->name, old);
	unlink(destination->path);
	return (destination->is_in_memory ? copy_to_path : link_to_path)(destination) ||
	       fail_errno(err, "cannot create %s", destination->name);
}

/* The name ends as perf's do: with the local time, to a hundredth of a second. */
static char *stamped_name(struct destination *destination)
{
	s64 stamp = MAX(g_get_real_time() / USEC_PER_STAMP, destination->last_stamp + 1);
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(stamp / STAMPS_A_SECOND);
	g_autofree char *text = g_date_time_format(time, "%Y%m%d%H%M%S");

	destination->last_stamp = stamp;
	return g_strdup_printf("%s.%s%02d", destination->path, text,
			       (int)(stamp % STAMPS_A_SECOND));
}

static void forget_oldest(struct destination *destination, bool delete_it)
{
	char **names = destination->finished.at;
	struct stat status;

	if (delete_it) {
		bool is_only_name = !stat(names[0], &status) && status.st_nlink == 1;

		destination->oldest =
			!unlink(names[0]) && is_only_name ? OLDEST_DELETED : OLDEST_TAKEN;
	}
	g_free(names[0]);
	memmove(names, names + 1, --destination->finished.nr * sizeof(*names));
}

const char *destination__set_aside(struct destination *destination, u32 max_files, GError **err)
{
	g_autofree char *name = stamped_name(destination);

	while (!access(name, F_OK)) {
		g_free(name);
		name = stamped_name(destination);
	}
	if (rename(destination->path, name)) {
		fail_errno(err, "cannot move %s to %s", destination->name, name);
		return NULL;
	}
	if (destination->finished.nr == MAX(max_files, 1))
		forget_oldest(destination, max_files);
	if (!vec__push(&destination->finished, name)) {
		fail_memory(err);
		return NULL;
	}
	return g_steal_pointer(&name);
}
