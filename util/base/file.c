// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_HOLES (256 << 20)
#define MAX_HOLES_PER_BYTE 16

static volatile sig_atomic_t mapped_file_shrank;

int file__find(const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	g_autofree char *prefix = NULL;
	int length = 0, root, fd;

	(void)sscanf(path, "/proc/%*[0-9]/root%n", &length);
	if (!length || path[length] != '/')
		return open(path, O_PATH | O_CLOEXEC);
	prefix = g_strndup(path, length);
	root = open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	fd = (int)syscall(SYS_openat2, root, path + length, &how, sizeof(how));
	/* Before Linux 5.6, or under an older seccomp filter, only a last link can be refused. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	close(root);
	return fd;
}

/* These look like regular files, but reading one may use up a log or reach a device. */
static bool is_kernel_interface(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
		system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

/* @path may lead to another file by now, so it serves only where /proc is missing. */
static int open_found(int found, const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", found);
	int fd = open(link, flags);

	return fd < 0 && errno == ENOENT ? open(path, flags) : fd;
}

/* Opening a device can have side effects, so the file is looked at before it is opened. */
int file__open_regular(const char *path, struct stat *status, GError **err)
{
	int found = file__find(path), fd = -1;
	bool exists = found >= 0 && !fstat(found, status);

	if (exists && (!S_ISREG(status->st_mode) || is_kernel_interface(found)))
		fail(err, "%s: not a regular file", path);
	else if (!exists || (fd = open_found(found, path)) < 0)
		fail_errno(err, "%s", path);
	if (found >= 0)
		close(found);
	return fd;
}

/* Anyone can make terabytes of holes at once, and reading or copying them would never end. */
static bool is_mostly_holes(int fd, const struct stat *status)
{
	u64 stored = (u64)status->st_blocks * S_BLKSIZE;

	/* Few blocks may also mean that the file system compresses, or does not count them. */
	return (u64)status->st_size > MAX_HOLES + MAX_HOLES_PER_BYTE * stored &&
	       lseek(fd, 0, SEEK_HOLE) < status->st_size;
}

/*
 * A page of zeros follows the file. If another process overwrites the end of a string after it was
 * checked, the string still ends there.
 */
static void *map_with_zeros(int fd, size_t size)
{
	size_t page = getpagesize(), rounded = (size + page - 1) & -page;
	u8 *data = mmap(NULL, rounded + page, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED ||
	    mmap(data + rounded, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
		    MAP_FAILED)
		return data;
	munmap(data, rounded + page);
	return MAP_FAILED;
}

bool file__map_fd(int fd, const char *path, struct bytes *mapping, GError **err)
{
	struct stat status;
	void *data;

	*mapping = (struct bytes){};
	if (fstat(fd, &status))
		return fail_errno(err, "%s", path);
	if (!status.st_size)
		return true;
	if (is_mostly_holes(fd, &status)) {
		g_set_error(err, SYSTEM_ERROR, EFBIG,
			    "%s is not read, because it is large and almost all holes", path);
		return false;
	}
	data = map_with_zeros(fd, status.st_size);
	if (data == MAP_FAILED)
		return fail_errno(err, "cannot map %s", path);
	*mapping = (struct bytes){ .data = data, .size = status.st_size };
	return true;
}

bool file__map(const char *path, struct bytes *mapping, GError **err)
{
	struct stat status;
	int fd = file__open_regular(path, &status, err);
	bool mapped;

	*mapping = (struct bytes){};
	if (fd < 0)
		return false;
	mapped = file__map_fd(fd, path, mapping, err);
	close(fd);
	return mapped;
}

void file__unmap(struct bytes *mapping)
{
	if (mapping->size)
		munmap((void *)mapping->data, mapping->size + getpagesize());
	*mapping = (struct bytes){};
}

static u8 *page_start(const void *address)
{
	return (u8 *)address - (uintptr_t)address % getpagesize();
}

void file__release_pages(const u8 *start, const u8 *end)
{
	if (page_start(end) > page_start(start))
		madvise(page_start(start), page_start(end) - page_start(start), MADV_DONTNEED);
}

static void replace_lost_page(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (info->si_code != BUS_ADRERR ||
	    mmap(page_start(info->si_addr), getpagesize(), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	mapped_file_shrank = true;
	errno = saved_errno;
}

void file__survive_shrinking(void)
{
	struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

bool file__shrank(void)
{
	return __atomic_exchange_n(&mapped_file_shrank, false, __ATOMIC_RELAXED);
}

int file__create_unnamed(const char *folder, mode_t mode)
{
	return access("/proc/self/fd", F_OK) ? -1 :
					       open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

bool file__link(int fd, const char *path)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return !linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

bool file__write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const u8 *)data + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}
