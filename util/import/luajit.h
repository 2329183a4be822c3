/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads a LuaJIT allocation profile as tables. import__load() turns one into a profile instead. */
#ifndef PERFSF_IMPORT_LUAJIT_H
#define PERFSF_IMPORT_LUAJIT_H

#include "util/base/source.h"
#include "util/profile/memprof.h"

/* A file with no epilogue gives its complete events and a warning. Errors name the source. */
struct memprof *memprof__load(struct source *source, struct diag *diag, GError **err);

#endif
