/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_STAT_RUN_H
#define PERFSF_STAT_RUN_H

#include "util/stat/options.h"

/*
 * Counts and prints, until the target ends, the time is up or SIGINT, SIGTERM or SIGHUP comes.
 * @exit_status is that of the command's last run that failed. Call it before there are threads.
 */
bool stat__run(const struct stat_options *options, int *exit_status, GError **err);

#endif
