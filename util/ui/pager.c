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
	/* Quit if one screen is enough, pass colours, cut long lines, leave the text there. */
	setenv("LESS", "FRSX", false);
	fflush(stdout);
	pager.pipe = popen(command, "we");
	if (!pager.pipe)
		return NULL;
	pager.terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(fileno(pager.pipe), STDOUT_FILENO);
	/* Ctrl-C is the pager's, and quitting it early must not end us before it is waited for. */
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
