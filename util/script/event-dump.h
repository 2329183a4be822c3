/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the samples of each event to a text file of their own, for --per-event-dump. */
#ifndef PERFSF_SCRIPT_EVENT_DUMP_H
#define PERFSF_SCRIPT_EVENT_DUMP_H

#include "util/script/print.h"

/* Works like script__print(), but samples go to INPUT.EVENT.dump. Other records go to @out. */
bool script__dump_events(struct script *script, const struct print_options *options, FILE *out,
			 GError **err);

#endif
