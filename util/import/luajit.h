/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads LuaJIT's allocation profile or a recording of --heap as tables. */
#ifndef PERFSF_IMPORT_LUAJIT_H
#define PERFSF_IMPORT_LUAJIT_H

#include "util/base/source.h"
#include "util/profile/memprof.h"
#include "util/sample/options.h"

/* A file with no epilogue gives its complete events and a warning. Errors name the source. */
struct memprof *memprof__load(struct source *source, const struct read_options *options,
			      GError **err);

#endif
