// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"

static ssize_t read_fully(struct source *source, u8 *buffer, size_t size, GError **err)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(read(source->fd, buffer + done, size - done));

		if (got < 0) {
			fail_errno(err, "%s", source->name);
			return -1;
		}
		if (!got)
			break;
		done += got;
	}
	return done;
}

static bool read_head(struct source *source, GError **err)
{
	ssize_t size;

	source->buffer = g_malloc(SOURCE_HEAD_SIZE);
	size = read_fully(source, source->buffer, SOURCE_HEAD_SIZE, err);
	source->head = (struct bytes){ source->buffer, MAX(size, 0) };
	return size >= 0;
}

static struct source *unless_empty(struct source *source, GError **err)
{
	if (source->all.size)
		source->head =
			(struct bytes){ source->all.data, MIN(source->all.size, SOURCE_HEAD_SIZE) };
	if (source->head.size)
		return source;
	fail(err, "%s is empty", source->name);
	source__free(source);
	return NULL;
}

/* A mapping needs no descriptor, and a program may keep thousands of sources. */
static bool map_and_close(struct source *source, GError **err)
{
	source->mapped = file__map_fd(source->fd, source->name, &source->all, err);
	close(source->fd);
	source->fd = -1;
	return source->mapped;
}

bool source__add_part(struct source *source, struct source *part, GError **err)
{
	if (!part)
		return false;
	source->foreign_owner |= part->foreign_owner;
	if (vec__push(&source->parts, part))
		return true;
	source__free(part);
	return fail_memory(err);
}

/* The files must come in the order of their numbers. */
static void note_number(struct source *source, const char *name)
{
	u64 number = MIN(g_ascii_strtoull(name + strlen("data."), NULL, 10), UINT32_MAX);

	source->first_missing_part += number == source->first_missing_part;
	source->end_of_parts = MAX(source->end_of_parts, number + 1);
}

/* A thread whose CPUs took no samples leaves an empty file. */
static bool open_parts(struct source *source, GError **err)
{
	struct dirent **entries;
	int nr = scandir(source->name, &entries, NULL, versionsort);
	bool ok = nr >= 0 || fail_errno(err, "%s", source->name);

	for (int i = 0; i < nr; i++) {
		g_autofree struct dirent *entry = entries[i];
		g_autofree char *path = g_build_filename(source->name, entry->d_name, NULL);
		struct stat status;

		if (!ok ||
		    !g_regex_match_simple("^data\\.[0-9]+$", entry->d_name, G_REGEX_RAW, 0) ||
		    stat(path, &status) || !S_ISREG(status.st_mode))
			continue;
		note_number(source, entry->d_name);
		if (status.st_size)
			ok = source__add_part(source, source__open(path, err), err);
	}
	if (nr >= 0)
		free(entries);
	return ok;
}

static bool attach(struct source *source, GError **err);

static bool attach_directory(struct source *source, GError **err)
{
	g_autofree char *path = g_build_filename(source->name, "data", NULL);
	struct stat status;

	close(source->fd);
	source->fd = -1;
	if (access(path, F_OK) && errno == ENOENT) {
		g_set_error(err, SYSTEM_ERROR, EISDIR, "%s is a directory, and holds no recording",
			    source->name);
		return false;
	}
	source->fd = file__open_regular(path, &status, err);
	return source->fd >= 0 && attach(source, err) && open_parts(source, err);
}

static bool attach(struct source *source, GError **err)
{
	struct stat status;

	if (source->fd < 0 || fstat(source->fd, &status))
		return fail_errno(err, "%s", source->name);
	if (S_ISDIR(status.st_mode))
		return attach_directory(source, err);
	if (!S_ISREG(status.st_mode))
		return read_head(source, err);
	source->foreign_owner = status.st_uid && status.st_uid != geteuid();
	source->modified = nanoseconds(status.st_mtim);
	return map_and_close(source, err);
}

bool source__stdin_has_data(void)
{
	struct pollfd readable = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;
	int waiting = 0;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) &&
	       poll(&readable, 1, -1) > 0 && !ioctl(STDIN_FILENO, FIONREAD, &waiting) && waiting;
}

struct source *source__open(const char *path, GError **err)
{
	return source__open_as(path, path, err);
}

struct source *source__open_as(const char *path, const char *name, GError **err)
{
	AUTO(source) *source = g_atomic_rc_box_new0(struct source);
	bool is_stdin = !strcmp(path, "-");

	source->name = g_strdup(is_stdin ? "standard input" : name);
	source->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return attach(source, err) ? unless_empty(g_steal_pointer(&source), err) : NULL;
}

struct source *source__from_memory(const char *name, struct bytes bytes, GError **err)
{
	struct source *source = g_atomic_rc_box_new(struct source);

	*source = (struct source){ .name = g_strdup(name), .all = bytes, .fd = -1 };
	return unless_empty(source, err);
}

struct source *source__from_part(struct source *whole, struct bytes part, GError **err)
{
	struct source *source = source__from_memory(whole->name, part, err);

	if (source)
		source->whole = source__get(whole);
	return source;
}

struct source *source__get(struct source *source)
{
	return g_atomic_rc_box_acquire(source);
}

static void release_source(void *pointer)
{
	struct source *source = pointer;

	vec__for_each(part, &source->parts)
		source__free(*part);
	vec__release(&source->parts);
	source__free(source->whole);
	if (source->mapped)
		file__unmap(&source->all);
	if (source->fd >= 0)
		close(source->fd);
	g_free(source->buffer);
	g_free(source->name);
}

void source__free(struct source *source)
{
	if (source)
		g_atomic_rc_box_release_full(source, release_source);
}

bool source__read_all(struct source *source, GError **err)
{
	size_t size = source->head.size;

	if (source->all.size)
		return true;
	for (size_t capacity = size; size == capacity;) {
		u8 *grown = g_try_realloc(source->buffer, capacity *= 2);
		ssize_t got;

		if (!grown)
			return fail_memory(err);
		source->head.data = source->buffer = grown;
		got = read_fully(source, grown + size, capacity - size, err);
		if (got < 0)
			return false;
		size += got;
	}
	source->all = (struct bytes){ source->buffer, size };
	return true;
}

ssize_t source__read(struct source *source, void *buffer, size_t size, GError **err)
{
	struct bytes held = source->all.size ? source->all : source->head;
	size_t copied = MIN(size, held.size - source->position);
	ssize_t got;

	memcpy(buffer, held.data + source->position, copied);
	source->position += copied;
	if (source->all.size)
		return copied;
	got = read_fully(source, (u8 *)buffer + copied, size - copied, err);
	return got < 0 ? got : got + (ssize_t)copied;
}

void source__release(const struct source *source, size_t start, size_t end)
{
	if ((source->whole ?: source)->mapped && start < end && end <= source->all.size)
		file__release_pages(source->all.data + start, source->all.data + end);
}

void source__discard(const struct source *source, struct bytes part)
{
	size_t page = getpagesize();

	/*
	 * Released pages of a buffer read as zeros. Keep the first page, which may hold other data.
	 */
	if ((source->mapped || source->buffer) && part.size > page)
		file__release_pages(part.data + page, part.data + part.size);
}

void source__warn_if_shrunk(const struct source *source, struct diag *diag)
{
	if (file__shrank())
		diag__warn(
			diag,
			"%s, or a file that it names, shrank while being read, so results may be incomplete: run this again",
			source->name);
}
