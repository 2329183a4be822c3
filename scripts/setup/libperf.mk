# SPDX-License-Identifier: GPL-2.0-only
# libperf is built from the kernel's source, because its internal headers compile only there.

KERNEL_SOURCE ?= $(firstword $(wildcard /usr/src/linux-source-*.tar.xz))
TARGET_MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null | cut -d- -f1)
# One build serves every O= that has the same target machine.
LIBPERF_DIR ?= build/libperf/$(TARGET_MACHINE)
LIBPERF_READY := $(LIBPERF_DIR)/libperf.a
LIBPERF_CFLAGS := -isystem $(LIBPERF_DIR)/tools/lib/perf/include
KERNEL_ARCH := $(subst aarch64,arm64,$(subst s390x,s390,$(TARGET_MACHINE)))
LIBPERF_INTERNAL_CFLAGS := -isystem $(LIBPERF_DIR)/tools/include \
	-isystem $(LIBPERF_DIR)/tools/arch/$(patsubst i%86,x86,$(KERNEL_ARCH:x86_64=x86))/include
LIBPERF_LIBS := $(LIBPERF_DIR)/libperf.a $(LIBPERF_DIR)/libapi.a
LIBPERF_PARTS := build scripts include arch lib/perf lib/api lib/zalloc.c lib/str_error_r.c
LIBPERF_MAKE = env -u MAKEFLAGS -u CFLAGS -u O $(MAKE) -s CC="$(CC)" AR="$(AR)" WERROR=0 \
	LD="$(shell $(CC) -print-prog-name=ld 2>/dev/null)" EXTRA_CFLAGS="-O2 -w" \
	ARCH=$(KERNEL_ARCH) \
	OUTPUT=$(abspath $(LIBPERF_DIR))/ -C $(LIBPERF_DIR)/tools/lib

$(LIBPERF_READY): | prerequisites
	$(call say,LIBPERF,$(KERNEL_SOURCE))
	@mkdir -p $(@D)
	$(Q)tar -xf $(KERNEL_SOURCE) -C $(@D) --strip-components=1 --wildcards \
		--no-wildcards-match-slash $(LIBPERF_PARTS:%='*/tools/%')
	$(Q)$(LIBPERF_MAKE)/api $(abspath $(@D))/libapi.a >/dev/null
	$(Q)$(LIBPERF_MAKE)/perf $(abspath $@) >/dev/null
