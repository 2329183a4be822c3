// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"

static bool is_an_input(const struct stat *target, const char *const *inputs)
{
	for (; inputs && *inputs; inputs++) {
		struct stat input;

		if (strcmp(*inputs, "-") ? stat(*inputs, &input) : fstat(STDIN_FILENO, &input))
			continue;
		if (input.st_dev == target->st_dev && input.st_ino == target->st_ino)
			return true;
	}
	return false;
}

static FILE *open_temporary(struct output *output, mode_t mode)
{
	/* Write through a symbolic link, as a shell would. */
	char *resolved = realpath(output->path, NULL);
	g_autofree char *folder = NULL;
	int fd;

	if (resolved) {
		g_free(output->path);
		output->path = resolved;
	}
	folder = g_path_get_dirname(output->path);
	output->temporary = g_strdup_printf("%s.tmp%08x", output->path, g_random_int());
	fd = file__create_unnamed(folder, mode);
	if (fd < 0) {
		fd = open(output->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
		output->linked = fd >= 0;
	}
	return fd < 0 ? NULL : fdopen(fd, "w");
}

static bool link_temporary(struct output *output, int fd)
{
	output->linked = output->linked || file__link(fd, output->temporary);
	return output->linked;
}

struct output *output__open(const char *path, mode_t mode, const char *const *inputs, GError **err)
{
	AUTO(output) *output = g_new0(struct output, 1);
	bool is_stdout = !strcmp(path, "-");
	struct stat target;
	bool exists = !(is_stdout ? fstat(STDOUT_FILENO, &target) : stat(path, &target));

	output->path = g_strdup(is_stdout ? "standard output" : path);
	if (exists && S_ISREG(target.st_mode) && is_an_input(&target, inputs)) {
		fail(err, "%s is also an input: choose another name for the output", output->path);
		return NULL;
	}
	if (is_stdout)
		output->file = stdout;
	else if (exists && !S_ISREG(target.st_mode))
		output->file = fopen(path, "we");
	else
		output->file = open_temporary(output, mode);
	if (!output->file) {
		fail_errno(err, "cannot write %s", path);
		return NULL;
	}
	return g_steal_pointer(&output);
}

bool output__commit(struct output *output, GError **err)
{
	FILE *file = g_steal_pointer(&output->file);
	bool written = !fflush(file) && !ferror(file) &&
		       (!output->temporary || link_temporary(output, fileno(file)));

	written &= file == stdout || !fclose(file);
	if (!written || (output->temporary && rename(output->temporary, output->path)))
		return fail_errno(err, "cannot write %s", output->path);
	output->linked = false;
	return true;
}

void output__free(struct output *output)
{
	if (!output)
		return;
	if (output->file && output->file != stdout)
		fclose(output->file);
	if (output->linked)
		unlink(output->temporary);
	g_free(output->temporary);
	g_free(output->path);
	g_free(output);
}
