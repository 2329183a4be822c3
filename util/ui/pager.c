// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct pager {
	FILE *pipe;
	int terminal;
};

static const char *pager_command(void)
{
	const char *chosen = getenv("PERF_PAGER") ?: getenv("PAGER");
	g_autofree char *less = chosen ? NULL : g_find_program_in_path("less");

	return less ? "less" : chosen;
}

struct pager *pager__start(void)
{
	const char *command = isatty(STDOUT_FILENO) ? pager_command() : NULL;
	struct pager pager;

	if (!command || !*command)
		return NULL;
	/*
	 * Tell less to quit if one screen is enough, pass colours, cut long lines and keep the
	 * text.
	 */
	setenv("LESS", "FRSX", false);
	fflush(stdout);
	pager.pipe = popen(command, "we");
	if (!pager.pipe)
		return NULL;
	pager.terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(fileno(pager.pipe), STDOUT_FILENO);
	/* Leave Ctrl-C to the pager. If the pager quits early, we must survive to wait for it. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	return g_memdup2(&pager, sizeof(pager));
}

void pager__free(struct pager *pager)
{
	fflush(stdout);
	clearerr(stdout);
	dup2(pager->terminal, STDOUT_FILENO);
	close(pager->terminal);
	pclose(pager->pipe);
	g_free(pager);
}
