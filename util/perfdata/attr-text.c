// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/attr-text.h"

/* Each list of names is in the order of its bits. */
#define SAMPLE_TYPES                                                                               \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "      \
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "        \
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_FORMATS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_TYPES                                                                               \
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "    \
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"

#define FIELD(name)                                                                                \
	{                                                                                          \
#name, attr->name                                                                  \
	}
#define HEX_FIELD(name)                                                                            \
	{                                                                                          \
#name, attr->name, true                                                            \
	}

struct attr_field {
	const char *name;
	u64 value;
	bool is_hex;
	const char *bits;
};

static void append_bits(GString *text, u64 value, const char *names)
{
	g_auto(GStrv) words = g_strsplit(names, " ", -1);

	for (int bit = 0; words[bit]; bit++) {
		if (!(value >> bit & 1))
			continue;
		value &= value - 1;
		g_string_append_printf(text, "%s%s", words[bit], value ? "|" : "");
	}
	if (value)
		g_string_append_printf(text, "%#" PRIx64, value);
}

void attr__append_text(GString *text, const struct perf_event_attr *attr, const char *equals)
{
	/* clang-format off */
	const struct attr_field fields[] = {
		FIELD(type), FIELD(size), HEX_FIELD(config),
		{ "{ sample_period, sample_freq }", attr->sample_period },
		{ "sample_type", attr->sample_type, .bits = SAMPLE_TYPES },
		{ "read_format", attr->read_format, .bits = READ_FORMATS },
		FIELD(disabled), FIELD(inherit), FIELD(pinned), FIELD(exclusive),
		FIELD(exclude_user), FIELD(exclude_kernel), FIELD(exclude_hv), FIELD(exclude_idle),
		FIELD(mmap), FIELD(comm), FIELD(freq), FIELD(inherit_stat), FIELD(enable_on_exec),
		FIELD(task), FIELD(watermark), FIELD(precise_ip), FIELD(mmap_data),
		FIELD(sample_id_all), FIELD(exclude_host), FIELD(exclude_guest),
		FIELD(exclude_callchain_kernel), FIELD(exclude_callchain_user), FIELD(mmap2),
		FIELD(comm_exec), FIELD(use_clockid), FIELD(context_switch), FIELD(write_backward),
		FIELD(namespaces), FIELD(ksymbol), FIELD(bpf_event), FIELD(aux_output),
		FIELD(cgroup), FIELD(text_poke), FIELD(build_id), FIELD(inherit_thread),
		FIELD(remove_on_exec), FIELD(sigtrap),
		{ "{ wakeup_events, wakeup_watermark }", attr->wakeup_events },
		FIELD(bp_type),
		{ "{ bp_addr, config1 }", attr->config1, true },
		{ "{ bp_len, config2 }", attr->config2, true },
		{ "branch_sample_type", attr->branch_sample_type, .bits = BRANCH_TYPES },
		HEX_FIELD(sample_regs_user), FIELD(sample_stack_user), FIELD(clockid),
		HEX_FIELD(sample_regs_intr), FIELD(aux_watermark), FIELD(sample_max_stack),
		FIELD(aux_sample_size), FIELD(sig_data),
	};
	/* clang-format on */
	const char *before = "";

	for (const struct attr_field *field = fields; field < fields + ARRAY_SIZE(fields);
	     field++) {
		if (!field->value)
			continue;
		g_string_append_printf(text, "%s%s%s", before, field->name, equals);
		if (field->bits)
			append_bits(text, field->value, field->bits);
		else
			g_string_append_printf(text, field->is_hex ? "%#" PRIx64 : "%" PRIu64,
					       field->value);
		before = ", ";
	}
}
