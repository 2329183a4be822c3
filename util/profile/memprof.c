// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/memprof.h"

void memprof__free(struct memprof *memprof)
{
	for (u32 kind = 0; kind < NR_MEMPROF_KINDS; kind++)
		vec__release(&memprof->tables[kind]);
	vec__release(&memprof->locations);
	vec__release(&memprof->live_bytes);
	vec__release(&memprof->bytes_at_peak);
	vec__release(&memprof->heap);
	vec__release(&memprof->peak);
	vec__release(&memprof->aliases);
	vec__release(&memprof->overrides);
	string_pool__release(&memprof->strings);
	g_free(memprof);
}

const char *lua_source__name(enum lua_source source)
{
	static const char *const names[] = { [LUA_RECORDED_FRAME] = "frame",
					     [LUA_INTERNAL] = "int",
					     [LUA_FUNCTION] = "lfunc",
					     [LUA_C_FUNCTION] = "cfunc",
					     [LUA_TRACE] = "trace" };

	return names[source];
}
