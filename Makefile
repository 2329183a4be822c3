# SPDX-License-Identifier: GPL-2.0-only
# Sources are found by folder. A folder with special needs has a Build.mk.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
-include config.mk

O ?= build
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
export PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all
Q := $(if $(V),,@)
say = @printf '  %-7s %s\n' $(1) $(2)

PKGS := glib-2.0 libelf libdw libzstd zlib liblzma
LIBS := -lm
LIB_SRCS := $(wildcard arch/*.c arch/*/*.c util/*/*.c util/analyze/*/*.c util/runtime/*/*.c \
	util/ui/*/*.c)
BUILTIN_SRCS := $(wildcard builtin/*.c)
# Files that must exist before any source compiles.
GENERATED :=
# Objects linked with the library that come from no source in LIB_SRCS.
EXTRA_OBJS :=

include scripts/setup/libperf.mk
include $(wildcard util/*/Build.mk)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
PKG_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PKGS) 2>/dev/null))
ALL_CPPFLAGS = -std=gnu17 -D_GNU_SOURCE -DPERFSF_VERSION='"$(VERSION)"' -I. -I$(O)/gen \
	$(LIBPERF_CFLAGS) $(PKG_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = $(ALL_CPPFLAGS) $(WARNINGS) -pthread -fPIC -fvisibility=hidden -fno-strict-aliasing \
	-ffunction-sections -fdata-sections $(SANITIZE_FLAGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--gc-sections,--as-needed $(SANITIZE_FLAGS) $(LDFLAGS)
ALL_LIBS = $(LIBPERF_LIBS) $(LIBS) $(shell $(PKG_CONFIG) --libs $(PKGS))

LIB_OBJS := $(LIB_SRCS:%.c=$(O)/%.o) $(EXTRA_OBJS)
BUILTIN_OBJS := $(BUILTIN_SRCS:%.c=$(O)/%.o)

.PHONY: all demo check lint clean prerequisites
all: $(O)/perf-sf

prerequisites:
	$(Q)scripts/setup/packages verify $(PKGS)

$(O)/%.o: %.c | prerequisites $(LIBPERF_READY) $(GENERATED)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(O)/perf-sf: $(BUILTIN_OBJS) $(LIB_OBJS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(ALL_LIBS) -o $@

# These install packages first, so the rest runs in a make that can see them.
demo:
	$(Q)scripts/setup/packages install build
	+$(Q)$(MAKE) all
	$(Q)CC='$(CC)' scripts/setup/demo $(O) $(PYTHON)

check:
	$(Q)scripts/setup/packages install build test
	+$(Q)$(MAKE) test

lint:
	$(Q)scripts/setup/packages install build test lint
	+$(Q)$(MAKE) lint-format lint-warnings lint-tidy lint-python lint-page

clean:
	rm -rf $(O)

include $(wildcard util/*/Targets.mk tests/*.mk) scripts/setup/install.mk
-include $(LIB_OBJS:.o=.d) $(BUILTIN_OBJS:.o=.d)
