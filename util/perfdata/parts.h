/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the files data.N of a directory that perf record --threads wrote. They mark no rounds, so a
 * first pass notes their times. They can then be read side by side, with few records held.
 */
#ifndef PERFSF_PERFDATA_PARTS_H
#define PERFSF_PERFDATA_PARTS_H

#include "util/perfdata/scanner.h"

struct parts;

/* The arguments must outlive the result. */
struct parts *parts__open(struct source *source, struct recording *recording, struct diag *diag,
			  GError **err);
void parts__free(struct parts *parts);
DEFINE_AUTO(parts)

/* Works like scanner__next(). Damage ends only its own file, with a warning and is_cut_short. */
enum scan_result parts__next(struct parts *parts, struct scanned *record, GError **err);
/* No record that is still to come is older than this. */
u64 parts__safe_time(const struct parts *parts);

#endif
