/* SPDX-License-Identifier: GPL-2.0-only */
/* Defines the constants of the SFrame format, and the row that the reader and the writer share. */
#ifndef PERFSF_SFRAME_FORMAT_H
#define PERFSF_SFRAME_FORMAT_H

#include "util/base/types.h"

#define SFRAME_SECTION_TYPE 0x6ffffff4
#define SFRAME_SEGMENT_TYPE 0x6474e554

#define SFRAME_MAGIC 0xdee2
#define SFRAME_HEADER_SIZE 28
#define SFRAME_ALIGN 8

#define SFRAME_SORTED 0x1
#define SFRAME_FRAME_POINTER 0x2
#define SFRAME_PCREL 0x4

/* These are the bits of a function's info byte, and the type in its second info byte. */
#define SFRAME_START_WIDTH_MASK 0x0f
#define SFRAME_REPEATS 0x10
#define SFRAME_KEY_B 0x20
#define SFRAME_SIGNAL 0x80
#define SFRAME_TYPE_MASK 0x1f
#define SFRAME_TYPE_FLEXIBLE 1

/* These are the bits of a row's info byte. */
#define SFRAME_CFA_FROM_SP 0x01
#define SFRAME_COUNT_SHIFT 1
#define SFRAME_WIDTH_SHIFT 5
#define SFRAME_RA_SIGNED 0x80

/* These are the bits of a flexible rule's control word. */
#define SFRAME_BASE_IS_REG 0x1
#define SFRAME_LOADS 0x2
#define SFRAME_RESERVED_CONTROL 0x4
#define SFRAME_REG_SHIFT 3

/* On s390x, the CFA offset is stored biased and scaled. */
#define SFRAME_S390_BIAS 160
#define SFRAME_S390_SCALE 8

enum sframe_abi_id {
	SFRAME_AARCH64_BE = 1,
	SFRAME_AARCH64_LE,
	SFRAME_AMD64,
	SFRAME_S390X,
};

struct sframe_abi {
	u8 id;
	u16 elf_machine;
	bool big_endian;
	/* These are DWARF register numbers. */
	u8 sp, fp;
	s8 fixed_ra;
};

/* These return NULL if there is no such ABI. */
const struct sframe_abi *sframe_abi__from_id(u8 id);
const struct sframe_abi *sframe_abi__from_elf(u16 machine, bool big_endian);

static inline u32 sframe__entry_size(u8 version)
{
	return version == 1 ? 17 : version == 2 ? 20 : 16;
}

enum sframe_base {
	/* The value is at the table's fixed offset if it has one, or else still in its register. */
	SFRAME_NO_RULE,
	/* This means the same, but the row has a word of padding in place of the rule. */
	SFRAME_PADDING,
	SFRAME_FROM_CFA,
	SFRAME_FROM_REG,
};

struct sframe_rule {
	s32 offset;
	u32 reg;
	u8 base;
	/* The value is stored at base + offset, rather than being that sum. */
	bool loads;
};

struct sframe_row {
	/* The offset from the start of the function, or of each repeated stub. */
	u32 start;
	/* An outermost frame has no rule for the CFA. */
	struct sframe_rule cfa, ra, fp;
	bool ra_signed;
	/* The size in bytes and the number of the words that the row was read from. */
	u8 word_size, nr_words;
};

static inline bool sframe_rule__is_set(const struct sframe_rule *rule)
{
	return rule->base >= SFRAME_FROM_CFA;
}

#endif
