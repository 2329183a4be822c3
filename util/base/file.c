// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile sig_atomic_t mapped_file_shrank;

int file__open_regular(const char *path, struct stat *status, GError **err)
{
	int fd = -1;

	/*
	 * Opening a device can have side effects, so check the type first. Check it again
	 * afterwards, because the path may have changed in between.
	 */
	if (stat(path, status) ||
	    (S_ISREG(status->st_mode) &&
	     ((fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) < 0 ||
	      fstat(fd, status))))
		fail_errno(err, "%s", path);
	else if (!S_ISREG(status->st_mode))
		fail(err, "%s: not a regular file", path);
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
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
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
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
		munmap((void *)mapping->data, mapping->size);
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
