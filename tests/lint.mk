# SPDX-License-Identifier: GPL-2.0-only

C_FILES = $(shell find $(wildcard arch builtin util tests) -name '*.[ch]' -o -name '*.cpp')
TIDY_SRCS = $(filter %.c,$(C_FILES))
PYTHON_SRCS = $(shell find scripts util -name '*.py' -o -name '*.pyi')

# Paths explored in each function. clang's own 225,000 takes seven times as long.
TIDY_NODES ?= 20000
TIDY_FLAGS += -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

$(O)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(LIBPERF_READY) $(GENERATED)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(ALL_CPPFLAGS) $(TIDY_FLAGS) >$@ 2>&1 || { cat $@; exit 1; }

.PHONY: format lint-format lint-warnings lint-tidy lint-python lint-page
format:
	$(Q)clang-format -i $(C_FILES)

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_FILES)

lint-warnings:
	+$(Q)$(MAKE) O=build/warnings CFLAGS=-O0 WERROR=1 test-programs

lint-tidy: $(TIDY_SRCS:%.c=$(O)/tidy/%.ok)

lint-python:
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy --strict --cache-dir=build/mypy $(PYTHON_SRCS)

lint-page:
	tsc -p util/export/page
	build/npm/node_modules/.bin/eslint util/export/page
