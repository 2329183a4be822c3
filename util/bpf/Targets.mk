# SPDX-License-Identifier: GPL-2.0-only
# The in-kernel unwinder. A build for a CPU that it does not know embeds the one for x86-64.

BPF_CC ?= clang
BPF_STRIP ?= $(shell $(BPF_CC) -print-prog-name=llvm-strip)
BPF_SOURCE := util/bpf/kernel/unwind.c
BPF_OBJECT := $(O)/gen/unwind.bpf.o
BPF_FLAGS = -target bpfel -mcpu=v3 -ffreestanding -I. $(shell $(PKG_CONFIG) --cflags libbpf) \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-DBPF_FOR_AARCH64) \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

# -g gives the BTF that libbpf needs, and DWARF that nothing does.
$(BPF_OBJECT): $(BPF_SOURCE) $(wildcard util/bpf/kernel/*.h) util/unwind/step.h arch/shape.h \
		$(wildcard util/runtime/script-*.h util/runtime/*/walk.h) \
		| prerequisites
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(BPF_CC) $(BPF_FLAGS) -std=gnu17 -O2 -g -Wall $(if $(WERROR),-Werror) \
		-fdebug-compilation-dir=. -c $< -o $@
	$(Q)$(BPF_STRIP) -g $@

$(O)/util/bpf/program.o: $(BPF_OBJECT)
$(O)/util/bpf/program.o $(O)/tidy/util/bpf/program.ok: \
	private ALL_CPPFLAGS += -DBPF_OBJECT='"$(BPF_OBJECT)"'
$(O)/tidy/$(BPF_SOURCE:.c=.ok): private TIDY_FLAGS += $(BPF_FLAGS)
