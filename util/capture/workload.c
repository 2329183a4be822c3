// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/workload.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127
#define EXIT_SIGNAL_BASE 128

static G_GNUC_NORETURN void wait_and_execute(char **command, int channel, bool spare_stdout)
{
	char go;

	if (read(channel, &go, 1) == 1) {
		if (spare_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

bool workload__fork(struct workload *workload, char **command, bool spare_stdout, GError **err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start %s", command[0]);
	pid = fork();
	close(ends[pid ? 1 : 0]);
	if (!pid)
		wait_and_execute(command, ends[1], spare_stdout);
	if (pid < 0) {
		close(ends[0]);
		return fail_errno(err, "cannot start %s", command[0]);
	}
	/* If we inherited SIGCHLD as ignored, the child would leave no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	*workload = (struct workload){
		.pid = pid, .program = command[0], .channel = ends[0], .waiting = true
	};
	return true;
}

bool workload__start(struct workload *workload, GError **err)
{
	int code;

	if (send(workload->channel, "", 1, MSG_NOSIGNAL) != 1)
		return fail_errno(err, "cannot run %s", workload->program);
	if (read(workload->channel, &code, sizeof(code)) == sizeof(code)) {
		errno = code;
		return fail_errno(err, "cannot run %s", workload->program);
	}
	close(workload->channel);
	workload->waiting = false;
	return true;
}

bool workload__reap(struct workload *workload)
{
	int status;

	if (!workload->pid || waitpid(workload->pid, &status, WNOHANG) <= 0)
		return !workload->pid;
	workload->pid = 0;
	if (WIFEXITED(status))
		workload->exit_status = WEXITSTATUS(status);
	else if (!workload->terminated || WTERMSIG(status) != SIGTERM)
		workload->exit_status = EXIT_SIGNAL_BASE + WTERMSIG(status);
	return true;
}

void workload__terminate(struct workload *workload)
{
	if (workload__reap(workload))
		return;
	workload->terminated = true;
	kill(workload->pid, SIGTERM);
}

void workload__release(struct workload *workload)
{
	if (!workload->waiting)
		return;
	close(workload->channel);
	waitpid(workload->pid, NULL, 0);
	*workload = (struct workload){};
}
