// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/dump.h"

#include "util/sframe-tools/inspected-file.h"

struct rule_text {
	char text[28];
};

static __printf(1, 2) struct rule_text text_of(const char *format, ...)
{
	struct rule_text result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.text, sizeof(result.text), format, args);
	va_end(args);
	return result;
}

static struct rule_text register_sum(u32 reg, s32 offset, u8 sp, u8 fp)
{
	if (reg == sp || reg == fp)
		return text_of("%s%+d", reg == sp ? "sp" : "fp", offset);
	return text_of("r%u%+d", reg, offset);
}

static struct rule_text sframe_rule_text(const struct sframe_function *function,
					 const struct sframe_rule *rule, bool is_cfa, bool fixed)
{
	const struct sframe_abi *abi = function->table->abi;
	struct rule_text sum;

	if (!sframe_rule__is_set(rule))
		return text_of(rule->base == SFRAME_PADDING ? "U" : fixed ? "f" : "u");
	if (rule->base == SFRAME_FROM_CFA)
		return text_of("c%+d", rule->offset);
	if (!function->flexible && !is_cfa)
		return text_of("r%u", rule->reg);
	sum = register_sum(rule->reg, rule->offset, abi->sp, abi->fp);
	return rule->loads ? text_of("(%s)", sum.text) : sum;
}

static void dump_flags(u8 flags, FILE *out)
{
	static const char *const names[] = { "FDE_SORTED", "FRAME_POINTER",
					     "FDE_FUNC_START_PCREL" };
	const char *separator = "";

	fprintf(out, "    Flags: %s", flags ? "" : "NONE");
	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (!(flags >> bit & 1))
			continue;
		fprintf(out, "%sSFRAME_F_%s", separator, names[bit]);
		separator = ",\n           ";
	}
	fputc('\n', out);
}

/* The only readelf that reads version 1 does not print fixed offsets. */
static bool shows_fixed(const struct sframe_table *table, s8 offset)
{
	return offset && table->version > 1;
}

static void dump_table(const struct sframe_table *table, void *out)
{
	fprintf(out, "Contents of the SFrame section .sframe:\n  Header :\n\n");
	fprintf(out, "    Version: SFRAME_VERSION_%u\n", table->version);
	dump_flags(table->flags, out);
	if (shows_fixed(table, table->fixed_fp))
		fprintf(out, "    CFA fixed FP offset: %d\n", table->fixed_fp);
	if (shows_fixed(table, table->fixed_ra))
		fprintf(out, "    CFA fixed RA offset: %d\n", table->fixed_ra);
	fprintf(out, "    Num FDEs: %u\n    Num FREs: %u\n\n  Function Index :\n",
		table->nr_functions, table->nr_rows);
}

static void dump_function(const struct sframe_function *function, u32 index, void *out)
{
	fprintf(out, "\n    func idx [%u]: pc = 0x%" PRIx64 ", size = %u bytes%s", index,
		function->start, function->size, function->key_b ? ", pauth = B key" : "");
	if (function->signal || function->flexible)
		fprintf(out, ", attr = \"%s%s\"", function->signal ? "S" : "",
			function->flexible ? "F" : "");
	fprintf(out, "\n    %-16s%-10s%-10s%-13s\n", function->stub_size ? "STARTPC[m]" : "STARTPC",
		"CFA", "FP", "RA");
}

static void dump_row(const struct sframe_function *function, const struct sframe_row *row,
		     void *out)
{
	const struct sframe_table *table = function->table;
	struct rule_text ra =
		sframe_rule_text(function, &row->ra, false, shows_fixed(table, table->fixed_ra));

	fprintf(out, "    %016" PRIx64 "  ",
		(function->stub_size ? 0 : function->start) + row->start);
	if (!row->nr_words) {
		fputs("RA undefined\n", out);
		return;
	}
	fprintf(out, "%-9s %-9s %-13s\n", sframe_rule_text(function, &row->cfa, true, false).text,
		sframe_rule_text(function, &row->fp, false, shows_fixed(table, table->fixed_fp))
			.text,
		text_of("%s%s", ra.text, row->ra_signed ? "[s]" : "").text);
}

bool sframe__dump(const struct sframe *sframe, FILE *out, GError **err)
{
	static const struct sframe_visitor visitor = { dump_table, dump_function, dump_row };

	return sframe__visit(sframe, &visitor, out, err);
}

static struct rule_text cfi_rule_text(struct cfi_rule rule, const struct arch *arch)
{
	struct rule_text sum = register_sum(rule.reg, rule.offset, arch->sp, arch->fp);

	switch (rule.form) {
	case CFI_UNDEFINED:
		return text_of("undefined");
	case CFI_AT_CFA:
		return text_of("(c%+d)", rule.offset);
	case CFI_CFA_PLUS:
		return text_of("c%+d", rule.offset);
	case CFI_AT_REG:
		return text_of("(%s)", sum.text);
	case CFI_REG_PLUS:
		return sum;
	case CFI_EXPRESSION:
		return text_of("expression");
	case CFI_AT_EXPRESSION:
		return text_of("(expression)");
	default:
		return text_of("u");
	}
}

struct row_text cfi_row__describe(const struct cfi_row *row, const struct arch *arch)
{
	struct row_text result = { "outermost" };

	if (row->regs[ARCH_PC].form != CFI_UNDEFINED)
		snprintf(result.text, sizeof(result.text), "cfa=%s fp=%s ra=%s%s%s",
			 cfi_rule_text(row->cfa, arch).text,
			 cfi_rule_text(row->regs[arch->fp], arch).text,
			 cfi_rule_text(row->regs[ARCH_PC], arch).text, row->ra_signed ? "[s]" : "",
			 row->signal ? " signal" : "");
	return result;
}

const char *row_origin__name(enum row_origin origin)
{
	static const char *const names[] = {
		[ROW_NONE] = "none",
		[ROW_DAMAGED] = "damaged",
		[ROW_SFRAME] = "sframe",
		[ROW_EH_FRAME] = "eh_frame",
		[ROW_DEBUG_FRAME] = "debug_frame",
		[ROW_RUNTIME] = "runtime",
		[ROW_PLT] = "plt",
		[ROW_ENTRY_POINT] = "entry-point",
		[ROW_SIGNAL_TRAMPOLINE] = "signal-trampoline",
	};

	return names[origin];
}
