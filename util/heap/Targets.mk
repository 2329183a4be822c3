# SPDX-License-Identifier: GPL-2.0-only
# The library that --heap preloads. It names no C library, so any can load it. Other CPUs get none.

HOOK_SOURCES := $(wildcard util/heap/hooks/*.c)
HOOK_LIBRARY := $(O)/gen/heap-hooks.so
HAS_HOOKS = $(filter x86_64% aarch64-%,$(shell $(CC) -dumpmachine))

$(HOOK_LIBRARY): $(HOOK_SOURCES) $(wildcard util/heap/hooks/*.h) util/heap/shared.h \
		$(wildcard util/runtime/script-*.h util/runtime/*/walk.h) | prerequisites
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(if $(HAS_HOOKS),$(CC) -std=gnu17 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(WARNINGS) -O2 \
		-fPIC -fvisibility=hidden -fno-strict-aliasing -fno-stack-protector -fno-plt \
		-fasynchronous-unwind-tables \
		$(if $(filter aarch64%,$(HAS_HOOKS)),-mno-outline-atomics) \
		-shared -nostdlib -Xlinker --build-id -z now -z nodelete $(HOOK_SOURCES) -o,: >) $@

$(O)/util/heap/preload.o: $(HOOK_LIBRARY)
$(O)/util/heap/preload.o $(O)/tidy/util/heap/preload.ok: \
	private ALL_CPPFLAGS += -DHOOK_LIBRARY='"$(HOOK_LIBRARY)"'
