# SPDX-License-Identifier: GPL-2.0-only
# libperf's internal headers need those of the kernel's tools, which would hide the system's own
# from any other file.

$(O)/util/event/libperf.o $(O)/tidy/util/event/libperf.ok: \
	private ALL_CPPFLAGS += $(LIBPERF_INTERNAL_CFLAGS)
