// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/workload.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127
#define EXIT_SIGNAL_BASE 128
/* execvp() copies the arguments to the stack if the program is a script without "#!". */
#define CLONE_STACK_SIZE (8 << 20)

enum order_to_child {
	ORDER_EXECUTE,
	ORDER_FORK
};

struct waiting_child {
	char **command, **environment;
	int channel;
	bool spare_stdout;
};

static int wait_and_execute(void *argument);

/* It answers with the new pid, or with a negative errno value. */
static G_GNUC_NORETURN void fork_and_sleep(struct waiting_child *child)
{
	char *stack = mmap(NULL, CLONE_STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	int answer = stack == MAP_FAILED ? -1 :
					   clone(wait_and_execute, stack + CLONE_STACK_SIZE,
						 CLONE_PARENT | SIGCHLD, child);

	answer = answer < 0 ? -errno : answer;
	/* If the recorder has died before this call, sending fails. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (send(child->channel, &answer, sizeof(answer), MSG_NOSIGNAL) < 0)
		_exit(0);
	closefrom(0);
	for (;;)
		pause();
}

/* AddressSanitizer does not know the stack that clone() gives it, and would say so at _exit(). */
__attribute__((no_sanitize_address)) static int wait_and_execute(void *argument)
{
	struct waiting_child *child = argument;
	char order;

	if (read(child->channel, &order, 1) == 1) {
		if (order == ORDER_FORK)
			fork_and_sleep(child);
		if (child->spare_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvpe(child->command[0], child->command, child->environment);
		send(child->channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

bool workload__fork(struct workload *workload, char **command, char **environment,
		    bool spare_stdout, GError **err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start %s", command[0]);
	pid = fork();
	close(ends[pid ? 1 : 0]);
	if (!pid)
		wait_and_execute(
			&(struct waiting_child){ command, environment, ends[1], spare_stdout });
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

bool workload__fork_again(struct workload *workload, GError **err)
{
	int answer = -ESRCH;

	if (send(workload->channel, &(char){ ORDER_FORK }, 1, MSG_NOSIGNAL) == 1)
		recv(workload->channel, &answer, sizeof(answer), MSG_WAITALL);
	workload->idle_parent = workload->pid;
	workload->pid = MAX(answer, 0);
	if (answer > 0)
		return true;
	errno = -answer;
	return fail_errno(err, "cannot start %s", workload->program);
}

bool workload__start(struct workload *workload, GError **err)
{
	int code;

	if (send(workload->channel, &(char){ ORDER_EXECUTE }, 1, MSG_NOSIGNAL) != 1)
		return fail_errno(err, "cannot run %s", workload->program);
	if (read(workload->channel, &code, sizeof(code)) == sizeof(code)) {
		if (code == ENOENT && !strchr(workload->program, '/') &&
		    g_file_test(workload->program, G_FILE_TEST_IS_REGULAR))
			return fail(err, "cannot run %s: it is not in PATH, so write ./%s",
				    workload->program, workload->program);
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
	workload->ended_pid = workload->pid;
	workload->wait_status = status;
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
	if (workload->idle_parent) {
		kill(workload->idle_parent, SIGKILL);
		waitpid(workload->idle_parent, NULL, 0);
		workload->idle_parent = 0;
	}
	if (!workload->waiting)
		return;
	close(workload->channel);
	if (workload->pid)
		waitpid(workload->pid, NULL, 0);
	*workload = (struct workload){};
}
