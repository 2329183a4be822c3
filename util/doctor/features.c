// SPDX-License-Identifier: GPL-2.0-only
#include "util/doctor/features.h"

#include <bpf/libbpf.h>
#include <elfutils/libdwfl.h>
#include <zstd.h>

#include "arch/arch.h"
#include "util/perfdata/chains.h"

#define FEATURE(name, format, ...) fprintf(out, "  %-20s " format "\n", name, ##__VA_ARGS__)

void doctor__print_features(FILE *out)
{
	fprintf(out, "perf-sf version %s\n", PERFSF_VERSION);
	FEATURE("unwinding", "SFrame 1 to 3, .eh_frame, .debug_frame, frame pointers; %s, %s, %s",
		arch_x86_64.name, arch_arm64.name, arch_s390x.name);
	FEATURE("in-kernel unwinding", "%s, %s; libbpf %s", arch_x86_64.name, arch_arm64.name,
		libbpf_version_string());
	FEATURE("inlines and lines", "elfutils %s", dwfl_version(NULL));
	FEATURE("compression", "zstd %s", ZSTD_versionString());
	FEATURE("call chain format", "%d", CHAINS_VERSION);
	FEATURE("also", "tracepoints, terminal UI, C++ and Rust names, JIT maps and jitdump");
	FEATURE("loaded on need", "Python, Zydis, Capstone, debuginfod");
}
