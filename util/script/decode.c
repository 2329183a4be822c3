// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/decode.h"

#include "util/sample/spelling.h"

#define BITS(word, part, width) ((word) >> PERF_MEM_##part##_SHIFT & ((1u << (width)) - 1))
/* The name of a register has two to five characters, and is padded with NULs to this size. */
#define REGISTER_NAME_SIZE 8
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Adds @word to the list of alternatives that begins at @start in the text. */
static void append_alternative(GString *out, size_t start, const char *word)
{
	g_string_append_printf(out, "%s%s", out->len > start ? " or " : "", word);
}

/* @words names the bits from the lowest up; an empty word skips one. */
static void append_bits(GString *out, size_t start, u64 bits, const char *const *words)
{
	for (; *words; words++, bits >>= 1)
		if ((bits & 1) && **words)
			append_alternative(out, start, *words);
}

static const char *first_bit(u64 bits, const char *const *words)
{
	for (; *words; words++, bits >>= 1)
		if (bits & 1)
			return *words;
	return "No";
}

/* The levels and the TLB both keep hit and miss in their second and third bits. */
static void end_list(GString *out, size_t start, u64 bits)
{
	g_string_append_printf(out, "%s%s%s", out->len > start ? "" : "N/A",
			       bits & PERF_MEM_LVL_HIT ? " hit" : "",
			       bits & PERF_MEM_LVL_MISS ? " miss" : "");
}

static void append_level(GString *out, u64 data_src)
{
	static const char *const numbered[] = { "",	   "L1",  "L2",	  "L3",	 "L4",	"L5",
						"L6",	   "L7",  "L8",	  "CXL", "I/O", "Any cache",
						"LFB/MAB", "RAM", "PMEM", "N/A" };
	static const char *const hops[8] = { NULL, "core, same node ", "node, same socket ",
					     "socket, same board ", "board " };
	const char *distance = hops[BITS(data_src, HOPS, 3)];
	size_t whole = out->len, start;

	g_string_append_printf(out, "%s%s", BITS(data_src, REMOTE, 1) ? "Remote " : "",
			       distance ?: "");
	start = out->len;
	if (!distance)
		append_bits(out, start, BITS(data_src, LVL, 14),
			    WORDS("N/A", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
				  "Remote RAM (1 hop)", "Remote RAM (2 hops)",
				  "Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O",
				  "Uncached"));
	if (BITS(data_src, LVLNUM, 4))
		append_alternative(out, start, numbered[BITS(data_src, LVLNUM, 4)]);
	end_list(out, whole, BITS(data_src, LVL, 14));
}

void decode__data_source(GString *out, u64 data_src)
{
	u64 blocked = BITS(data_src, BLK, 3);
	size_t start;

	g_string_append_printf(
		out, "|OP %s|LVL ",
		first_bit(data_src, WORDS("N/A", "LOAD", "STORE", "PFETCH", "EXEC")));
	append_level(out, data_src);
	start = g_string_append(out, "|SNP ")->len;
	append_bits(out, start, BITS(data_src, SNOOP, 5),
		    WORDS("N/A", "None", "Hit", "Miss", "HitM"));
	append_bits(out, start, BITS(data_src, SNOOPX, 2), WORDS("Fwd", "Peer"));
	end_list(out, start, 0);
	start = g_string_append(out, "|TLB ")->len;
	append_bits(out, start, BITS(data_src, TLB, 7),
		    WORDS("N/A", "", "", "L1", "L2", "Walker", "Fault"));
	end_list(out, start, BITS(data_src, TLB, 7));
	g_string_append_printf(out, "|LCK %s|BLK ",
			       first_bit(BITS(data_src, LOCK, 2), WORDS("N/A", "Yes")));
	if (!blocked || (blocked & PERF_MEM_BLK_NA))
		g_string_append(out, " N/A");
	else
		g_string_append_printf(out, "%s%s", blocked & PERF_MEM_BLK_DATA ? " Data" : "",
				       blocked & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

/* Registers in perf's order: @numbered called PREFIXn, and then those with names of their own. */
static const struct register_set {
	const char *arch;
	const char *prefix;
	unsigned int numbered;
	char names[25][REGISTER_NAME_SIZE];
} register_sets[] = {
	{ "aarch64", "x", 30, { "lr", "sp", "pc", [16] = "vg" } },
	{ "arm64", "x", 30, { "lr", "sp", "pc", [16] = "vg" } },
	{ "arm", "r", 11, { "fp", "ip", "sp", "lr", "pc" } },
	{ "s390",
	  "R",
	  16,
	  { "FP0", "FP1", "FP2", "FP3", "FP4", "FP5", "FP6", "FP7", "FP8", "FP9", "FP10", "FP11",
	    "FP12", "FP13", "FP14", "FP15", "MASK", "PC" } },
	{ "86", "", 0, { "AX", "BX",	"CX",  "DX",  "SI",  "DI",  "BP",  "SP",
			 "IP", "FLAGS", "CS",  "SS",  "DS",  "ES",  "FS",  "GS",
			 "R8", "R9",	"R10", "R11", "R12", "R13", "R14", "R15" } },
	{ "", "r", 64 },
};

/* Writes @value as eight hexadecimal digits. Each step works on all of them at once. */
static void put_eight_digits(char *at, u32 value)
{
	const u64 ones = 0x0101010101010101;
	u64 digits = value;

	digits = (digits | digits << 16) & 0x0000ffff0000ffff;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
	digits = (digits | digits << 4) & 0x0f * ones;
	digits += '0' * ones + ((digits + 6 * ones) >> 4 & ones) * ('a' - '9' - 1);
	digits = GUINT64_TO_BE(digits);
	memcpy(at, &digits, sizeof(digits));
}

/* Writes "%5s:0x%x ". A sample has dozens of registers, and printf() is too slow for that. */
static char *put_register(char *at, const char *name, u64 value)
{
	int length = 2 + !!name[2] + !!name[3] + !!name[4];
	int zeros = __builtin_clzll(value | 1) / 4;

	memset(at, ' ', 5);
	memcpy(at + 5 - length, name, REGISTER_NAME_SIZE);
	strcpy(at + 5, ":0x");
	value <<= 4 * zeros;
	put_eight_digits(at + 8, value >> 32);
	put_eight_digits(at + 16, value);
	at += 24 - zeros;
	*at = ' ';
	return at + 1;
}

void decode__registers(GString *out, const char *arch, u64 mask, const u64 *values)
{
	const struct register_set *set = register_sets;
	char text[64 * sizeof("FLAGS:0x0123456789abcdef ")], *at = text;

	while (!strstr(arch ?: "", set->arch))
		set++;
	for (; values && mask; mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask), named = number - set->numbered;
		const char *name = named < ARRAY_SIZE(set->names) ? set->names[named] : "";
		char numbered[REGISTER_NAME_SIZE] = { *set->prefix ?: 'r' };

		if (!*name) {
			numbered[1] = '0' + number / 10;
			numbered[1 + (number >= 10)] = '0' + number % 10;
		}
		at = put_register(at, *name ? name : numbered, *values++);
	}
	g_string_append_len(out, text, at - text);
}

char decode__prediction(const struct perf_branch_entry *branch)
{
	return branch->predicted ? 'P' : branch->mispred ? 'M' : '-';
}

const char *decode__branch_type(const struct perf_branch_entry *branch)
{
	static const char *const extended[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
						  "ARCH_1",	"ARCH_2",     "ARCH_3",
						  "ARCH_4",	"ARCH_5" };

	return branch_type__name(branch->type) ?: extended[branch->new_type] ?: "";
}

u64 decode__weight(const struct sample *sample)
{
	bool packed = sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	return packed ? (u32)sample->weight : sample->weight;
}

bool decode__address_has_symbol(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}
