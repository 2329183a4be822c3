/* SPDX-License-Identifier: GPL-2.0-only */
/* The allocation profiles of Tarantool's LuaJIT, as tables. import__load() makes them profiles. */
#ifndef PERFSF_IMPORT_LUAJIT_H
#define PERFSF_IMPORT_LUAJIT_H

#include "util/base/source.h"
#include "util/profile/memprof.h"

/* A file with no epilogue gives its complete events and a warning. Errors name the source. */
struct memprof *memprof__load(struct source *source, struct diag *diag, GError **err);

#endif
