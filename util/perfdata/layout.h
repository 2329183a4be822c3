/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about the bytes of records that decoding, encoding and swapping share. */
#ifndef PERFSF_PERFDATA_LAYOUT_H
#define PERFSF_PERFDATA_LAYOUT_H

#include "util/base/cursor.h"
#include "util/perfdata/record.h"

/* With PERF_SAMPLE_BRANCH_COUNTERS, the branch entries are followed by a word for each. */
#define BRANCH_HAS_COUNTERS (1 << 19)

/* The fields that sample_id_all adds to other records, one word each. */
#define SAMPLE_ID_FIELDS                                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static inline size_t words_for(u64 fields)
{
	return __builtin_popcountll(fields);
}

static inline size_t round_to_words(u64 size)
{
	return (size + 7) & ~(u64)7;
}

/*
 * Describes the fixed fields after a record's header: one digit for each field's size in bytes,
 * then 's' if a string follows. NULL for a type whose fields no reader uses.
 */
const char *layout__fields(u32 type, u16 misc);

/* These two change the byte order of @raw after its header, in place. False if it is damaged. */
bool record__swap(const struct recording *recording, union perf_event *raw);
bool sample__swap(const struct event *event, union perf_event *raw);
/*
 * The event of a record, or NULL if unknown. @swap says that its body is in the other byte order.
 */
const struct event *record__event(const struct recording *recording, const union perf_event *raw,
				  bool swap);
bool sample__parse(struct sample *sample, const union perf_event *raw);

/* Reads an attr of any size. */
void attr__decode(struct perf_event_attr *attr, struct cursor *cursor);
/*
 * Compilers lay out bit-fields from opposite ends in the two byte orders. @widths lists the
 * leading fields, ending with 0; the others are one bit each.
 */
u64 mirror_bit_fields(u64 word, const u8 *widths);

#endif
