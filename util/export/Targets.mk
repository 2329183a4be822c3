# SPDX-License-Identifier: GPL-2.0-only

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: util/export/%.proto | prerequisites
	$(call say,PROTOC,$<)
	@mkdir -p $(@D)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(O)/gen/pprof.pb-c.o: $(O)/gen/pprof.pb-c.c
	$(call say,CC,$<)
	$(Q)$(CC) $(ALL_CFLAGS) -c $< -o $@

# The assembler reads these, so the compiler's list of dependencies leaves them out.
$(O)/util/export/html.o: $(wildcard util/export/page/*)
