/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a sample's bit fields in perf's words. */
#ifndef PERFSF_SCRIPT_DECODE_H
#define PERFSF_SCRIPT_DECODE_H

#include "util/perfdata/record.h"

/* Like "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void decode__data_source(GString *out, u64 data_src);
/* Like "   AX:0x1    BX:0x2 ", for the bits of @mask. @arch is the recording's, or NULL. */
void decode__registers(GString *out, const char *arch, u64 mask, const u64 *values);

/* 'P' for predicted, 'M' for mispredicted, else '-'. */
char decode__prediction(const struct perf_branch_entry *branch);
/* Like "COND"; empty where it was not recorded. */
const char *decode__branch_type(const struct perf_branch_entry *branch);

/* The weight alone, without the latencies that PERF_SAMPLE_WEIGHT_STRUCT adds. */
u64 decode__weight(const struct sample *sample);
/* Whether sample.addr may lie in code, and so gets a symbol. */
bool decode__address_has_symbol(const struct perf_event_attr *attr);

#endif
