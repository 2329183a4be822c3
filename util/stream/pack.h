/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_STREAM_PACK_H
#define PERFSF_STREAM_PACK_H

#include <stdio.h>

#include "util/base/source.h"

/*
 * Writes an archive of a recording and the files of each object that a sample touches, and warns
 * of those that it cannot find. Write errors are left in @out.
 */
bool pack__recording(struct source *source, const struct read_options *options, FILE *out,
		     GError **err);

#endif
