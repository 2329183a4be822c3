# SPDX-License-Identifier: GPL-2.0-only
# tests/fuzz/NAME.c is a libFuzzer target; tests/fuzz/corpus/NAME holds its regression inputs.
# tests/fuzz/seeds.py writes the inputs that stand for a running process.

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

# Every regression input, then FUZZ_RUNS seeded mutations. New inputs stay out of the tree.
# Addresses and timed reloads would steer the mutations, so a pass does without both.
FUZZ_RUNS ?= 3000
.PHONY: fuzz
fuzz: $(FUZZERS:%=fuzz-pass-%)

fuzz-pass-%: fuzzers
	$(call say,FUZZ,$*)
	$(Q)rm -rf build/fuzz/found/$* && mkdir -p build/fuzz/found/$*
	$(Q)setarch -R build/fuzz/fuzz-$* -seed=1 -runs=$(FUZZ_RUNS) -reload=0 -timeout=20 \
		-artifact_prefix=build/fuzz/ \
		$(FUZZ_FLAGS) build/fuzz/found/$* tests/fuzz/corpus/$* >build/fuzz/$*.log 2>&1 || \
		{ tail -40 build/fuzz/$*.log; exit 1; }
	$(Q)sed -n 's/.*fuzz__goal("\([^"]*\)".*/\1/p' tests/fuzz/$*.c | while read -r goal; do \
		grep -qxF "goal met: $$goal" build/fuzz/$*.log || \
		{ echo "No input of the target $* meets its goal: $$goal."; exit 1; }; done
