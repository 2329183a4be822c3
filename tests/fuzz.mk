# SPDX-License-Identifier: GPL-2.0-only
# tests/fuzz/NAME.c is a libFuzzer target; tests/fuzz/corpus/NAME holds its regression inputs.

FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_MAKE = $(MAKE) O=build/fuzz CC="$(FUZZ_CC)" CFLAGS='-O1 -g' \
	SANITIZE=address,undefined,fuzzer-no-link
FUZZ_CC ?= clang

$(O)/fuzz-%: $(O)/tests/fuzz/%.o $(LIB_OBJS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer $^ $(ALL_LIBS) -o $@

.PHONY: fuzzers
fuzzers:
	+$(Q)$(FUZZ_MAKE) $(FUZZERS:%=build/fuzz/fuzz-%)

-include $(wildcard $(O)/tests/fuzz/*.d)
