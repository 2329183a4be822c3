# SPDX-License-Identifier: GPL-2.0-only
# The in-kernel programs. A build for a CPU that it does not know embeds the one for x86-64.

BPF_CC ?= clang
BPF_STRIP ?= $(shell $(BPF_CC) -print-prog-name=llvm-strip)
BPF_SOURCES := $(wildcard util/bpf/kernel/*.c)
BPF_OBJECT := $(O)/gen/unwind.bpf.o
HEAP_BPF_OBJECT := $(O)/gen/heap.bpf.o
BPF_FLAGS = -target bpfel -mcpu=v3 -ffreestanding -I. $(shell $(PKG_CONFIG) --cflags libbpf) \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-DBPF_FOR_AARCH64) \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

# -g gives the BTF that libbpf needs, and DWARF that nothing does.
$(O)/gen/%.bpf.o: util/bpf/kernel/%.c $(wildcard util/bpf/kernel/*.h) util/unwind/step.h \
		arch/shape.h util/heap/shared.h $(wildcard util/runtime/script-*.h util/runtime/*/walk.h) \
		| prerequisites
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(BPF_CC) $(BPF_FLAGS) -std=gnu17 -O2 -g -Wall $(if $(WERROR),-Werror) \
		-fdebug-compilation-dir=. -c $< -o $@
	$(Q)$(BPF_STRIP) -g $@

$(O)/util/bpf/program.o: $(BPF_OBJECT)
$(O)/util/bpf/program.o $(O)/tidy/util/bpf/program.ok: \
	private ALL_CPPFLAGS += -DBPF_OBJECT='"$(BPF_OBJECT)"'
$(O)/util/bpf/heap-probes.o: $(HEAP_BPF_OBJECT)
$(O)/util/bpf/heap-probes.o $(O)/tidy/util/bpf/heap-probes.ok: \
	private ALL_CPPFLAGS += -DHEAP_BPF_OBJECT='"$(HEAP_BPF_OBJECT)"'
$(BPF_SOURCES:%.c=$(O)/tidy/%.ok): private TIDY_FLAGS += $(BPF_FLAGS)
