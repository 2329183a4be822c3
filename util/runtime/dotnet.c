// SPDX-License-Identifier: GPL-2.0-only
/* .NET keeps frame pointers in its generated code, and writes a map file when it is asked to. */
#include "util/runtime/runtime.h"

const struct runtime runtime_dotnet = {
	.name = "dotnet",
	.files = (const char *const[]){ "libcoreclr.so*", NULL },
	.naming_remedy = "start it with DOTNET_PerfMapEnabled=1",
	.keeps_frame_pointers = true,
};
