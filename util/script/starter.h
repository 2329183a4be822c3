/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SCRIPT_STARTER_H
#define PERFSF_SCRIPT_STARTER_H

#include "util/script/script.h"

/* Writes a new Python script to @path, with a handler for each event of the recording. */
bool script__write_starter(struct script *script, const char *path, GError **err);
/* SYSTEM__EVENT, as a Python identifier. Free it with g_free(). */
char *tracepoint__handler_name(const struct tracepoint *tracepoint);

#endif
