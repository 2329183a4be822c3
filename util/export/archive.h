/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_EXPORT_ARCHIVE_H
#define PERFSF_EXPORT_ARCHIVE_H

#include <stdio.h>

#include "util/base/source.h"
#include "util/sample/options.h"

/*
 * Writes an archive of a recording and the files of each object that a sample touches, and warns
 * of those that it cannot find. Write errors are left in @out.
 */
bool export__archive(struct source *source, const struct read_options *options, FILE *out,
		     GError **err);

#endif
