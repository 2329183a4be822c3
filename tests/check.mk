# SPDX-License-Identifier: GPL-2.0-only
# Each folder of the code has one in tests: Criterion units in C, and pytest for whole commands.

UNIT_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard tests/*/test_*.c))

# Criterion finds its tests in sections that nothing refers to.
$(O)/unit-tests: $(UNIT_OBJS) $(LIB_OBJS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(ALL_LIBS) -lcriterion -Wl,--no-gc-sections -o $@

# tests/support/tools/NAME.c is a program over the library, for a test or a benchmark to run.
TOOLS := $(patsubst tests/support/tools/%.c,$(O)/tools/%,$(wildcard tests/support/tools/*.c))

$(O)/tools/%: $(O)/tests/support/tools/%.o $(LIB_OBJS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(ALL_LIBS) $(TOOL_LIBS) -o $@

.PHONY: test-programs test bench
test-programs: all $(O)/unit-tests $(TOOLS)

# An interpreter can load a sanitized module only if it started with the runtime.
ASAN_RUNTIME = $(if $(findstring address,$(SANITIZE)),$(shell $(CC) -print-file-name=libasan.so))

test: test-programs
	$(Q)$(O)/unit-tests --list | grep -q . || { echo 'No unit test was linked.'; exit 1; }
	$(O)/unit-tests --jobs 2
	PERF_SF_BUILD=$(abspath $(O)) PERF_SF_SANITIZE=$(SANITIZE) \
		$(if $(ASAN_RUNTIME),LD_PRELOAD=$(ASAN_RUNTIME) ASAN_OPTIONS=detect_leaks=0) \
		$(PYTHON) -m pytest -n 2 --dist loadfile $(PYTEST_FLAGS)

bench:
	$(Q)scripts/setup/packages install build test bench
	+$(Q)$(MAKE) test-programs
	PERF_SF_BUILD=$(abspath $(O)) $(PYTHON) tests/bench/run.py $(BENCH)

-include $(UNIT_OBJS:.o=.d) $(wildcard $(O)/tests/support/tools/*.d)

# The tests that run several threads, under ThreadSanitizer.
ifeq ($(SANITIZE),thread)
$(O)/perf-sf $(TOOLS): $(O)/tests/support/races/glib.o
$(O)/perf-sf $(TOOLS): private ALL_LDFLAGS += \
	$(shell sed -n 's/^WRAP.[^,]*, \([a-z_]*\),.*/-Wl,--wrap=\1/p' tests/support/races/glib.c)
endif

.PHONY: races
races:
	+$(Q)$(MAKE) O=build/tsan SANITIZE=thread CFLAGS='-O1 -g' build/tsan/perf-sf \
		build/tsan/tools/capture-profile
	PERF_SF_BUILD=$(abspath build/tsan) PERF_SF_SANITIZE=thread G_SLICE=always-malloc \
		$(PYTHON) -m pytest $(PYTEST_FLAGS) tests/stream/test_threads.py

# SOAK holds the seconds to record for, and then any options of record.
SOAK ?= 1200
.PHONY: soak
soak: all
	PERF_SF_BUILD=$(abspath $(O)) $(PYTHON) tests/soak/run.py $(SOAK)
