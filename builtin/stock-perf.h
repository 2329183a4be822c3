/* SPDX-License-Identifier: GPL-2.0-only */
/* Hands what perf-sf lacks to stock perf, so that perf-sf can be installed under its name. */
#ifndef PERFSF_BUILTIN_STOCK_PERF_H
#define PERFSF_BUILTIN_STOCK_PERF_H

#include "util/base/types.h"

bool stock_perf__has_command(const char *name);
/*
 * Replaces this process with "perf @command @arguments", or exits with a usage error if there is no
 * perf. @feature is the argument that perf-sf lacks, or NULL if it lacks the command.
 */
void stock_perf__run(const char *command, const char *feature,
		     char *const *arguments) G_GNUC_NORETURN;

#endif
