/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_EXPORT_ARCHIVE_H
#define PERFSF_EXPORT_ARCHIVE_H

#include <stdio.h>

#include "util/base/source.h"
#include "util/object/lifetime.h"
#include "util/sample/options.h"

/*
 * Writes an archive of a recording and the files of each object that a sample touches, and warns
 * of those that it cannot find. Write errors are left in @out.
 */
bool export__archive(struct source *source, const struct read_options *options, FILE *out,
		     GError **err);

/* Passes each object whose files an archive of the recording would need to @visit. */
bool export__visit_needed(struct source *source, const struct read_options *options,
			  object_visitor *visit, void *context, GError **err);

#endif
