// SPDX-License-Identifier: GPL-2.0-only
/* A process chooses the path of each Python source that the recorder reads. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/runtime/cpython/cpython.h"

#define NO_SUCH_PID (1 << 30)
#define USER 65534
#define GROUP 65533

static char *write_source(void)
{
	static const char source[] = "class Job:\n def run(self): pass\n";
	char *path;
	int fd = g_file_open_tmp(NULL, &path, NULL);

	cr_assert(file__write_all(fd, source, strlen(source)));
	close(fd);
	return path;
}

static bool is_read(const char *path, pid_t pid, struct source_memo *memo)
{
	g_autofree char *name =
		cpython__qualify(&(struct script_code){ "run", path, 2, .pid = pid }, memo);

	return !strcmp(name, "Job.run");
}

/* The child runs until @channel is closed. */
static pid_t start_as_user(int *channel)
{
	int ends[2];
	char byte;
	pid_t pid;

	cr_assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	pid = fork();
	if (!pid) {
		close(ends[0]);
		_exit(setgroups(1, &(gid_t){ GROUP }) || setgid(USER) || setuid(USER) ||
		      write(ends[1], "", 1) != 1 || read(ends[1], &byte, 1));
	}
	close(ends[1]);
	*channel = ends[0];
	cr_assert_eq(read(*channel, &byte, 1), 1);
	return pid;
}

Test(sources, root_reads_none_that_is_closed_to_the_process)
{
	static const struct {
		uid_t owner, group;
		mode_t mode;
		bool while_running, after_exit;
	} cases[] = { { 0, 0, 0644, true, true },
		      { 0, 0, 0640, false, false },
		      { 0, GROUP, 0640, true, false },
		      { 0, GROUP, 0600, false, false },
		      { USER, 0, 0600, true, false } };
	struct source_memo memo = {};
	int channel;
	char *path;
	pid_t pid;

	if (geteuid())
		cr_skip_test("needs root");
	path = write_source();
	pid = start_as_user(&channel);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_assert(!chown(path, cases[i].owner, cases[i].group) &&
			  !chmod(path, cases[i].mode));
		cr_expect_eq(is_read(path, pid, &memo), cases[i].while_running, "case %zu", i);
		cr_expect_eq(is_read(path, NO_SUCH_PID, &memo), cases[i].after_exit, "case %zu", i);
		cr_expect(is_read(path, getpid(), &memo));
	}
	close(channel);
	waitpid(pid, NULL, 0);
	source_memo__release(&memo);
	g_unlink(path);
	g_free(path);
}

Test(sources, each_is_read_once_and_only_so_much_of_all)
{
	g_autofree char *first = write_source(), *second = write_source(), *third = write_source();
	g_autofree char *alias = g_strconcat("/./", first, NULL);
	struct source_memo memo = {};
	u64 cost;

	cr_assert(is_read(first, getpid(), &memo) && is_read(second, getpid(), &memo));
	cost = memo.cost;
	cr_assert(is_read(alias, getpid(), &memo) && is_read(second, getpid(), &memo));
	cr_assert_eq(memo.cost, cost);
	memo.cost = 256 << 20;
	cr_assert(is_read(first, getpid(), &memo) && !is_read(third, getpid(), &memo));
	source_memo__release(&memo);
	g_unlink(first);
	g_unlink(second);
	g_unlink(third);
}

Test(sources, one_saved_on_windows_gives_the_same_name)
{
	static const char source[] = "\xef\xbb\xbf"
				     "class Job:\r\n def run(self): pass\r\n";
	g_autofree char *path = write_source();
	struct source_memo memo = {};

	cr_assert(g_file_set_contents(path, source, -1, NULL));
	cr_assert(is_read(path, getpid(), &memo));
	source_memo__release(&memo);
	g_unlink(path);
}
