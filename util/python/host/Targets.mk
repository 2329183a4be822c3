# SPDX-License-Identifier: GPL-2.0-only
# Builds what `perf-sf script` needs for Python: the host, the helper modules and the scripts.

HOST_CFLAGS = -DPYTHON_EXECUTABLE='"$(shell $(PYTHON) -c 'import sys; print(sys.executable)')"' \
	-DPYTHON_PREFIX='"$(shell $(PYTHON) -c 'import sys; print(sys.base_prefix)')"' \
	-DPYTHON_ABI='"$(patsubst %d,%,$(call python_variable,LDVERSION))"'
HOST_LIBS = $(addsuffix $(call python_variable,LIBDIR),-L -Wl$(comma)-rpath=) \
	-lpython$(call python_variable,LDVERSION)
comma := ,
HOST_OBJS := $(call python_objects,host)
# A test gives another path, to build the host for a second Python.
SCRIPT_HOST := $(O)/python/script-host.so
HELPERS := scripts/python/Perf-Trace-Util/lib/Perf/Trace
SHIPPED_PYTHON := $(addprefix $(O)/python/,$(wildcard scripts/python/*.py $(HELPERS)/*.py*) \
	$(HELPERS)/SyscallNames.py)

$(PYTHON_OBJ_DIR)/host/%.o $(O)/tidy/util/python/host/%.ok: private ALL_CPPFLAGS += $(HOST_CFLAGS)

$(SCRIPT_HOST): $(HOST_OBJS) $(LIB_OBJS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -shared $(ALL_LDFLAGS) -Wl,--exclude-libs,ALL $^ $(ALL_LIBS) $(HOST_LIBS) -o $@

$(O)/python/scripts/%: scripts/% | prerequisites
	$(Q)install -D -m 644 $< $@

# Some numbers are macros of other macros, so the names go through the preprocessor again.
$(O)/python/$(HELPERS)/SyscallNames.py: | prerequisites
	@mkdir -p $(@D)
	$(Q){ echo 'NAMES = {'; $(CC) -E -dM -include asm/unistd.h -x c /dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/__NR_\1: "\1",/p'; echo '}'; } | \
		$(CC) -E -P -include asm/unistd.h -x c - >$@

.PHONY: script-host
script-host: $(SCRIPT_HOST) $(SHIPPED_PYTHON)

-include $(HOST_OBJS:.o=.d)
