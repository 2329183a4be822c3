/* SPDX-License-Identifier: GPL-2.0-only */
/* What to print of each event: the fields of -F. */
#ifndef PERFSF_SCRIPT_COLUMNS_H
#define PERFSF_SCRIPT_COLUMNS_H

#include "util/perfdata/recording.h"

enum column {
	COLUMN_COMM,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_CPU,
	COLUMN_MISC,
	COLUMN_TOD,
	COLUMN_TIME,
	COLUMN_PERIOD,
	COLUMN_EVENT,
	COLUMN_FLAGS,
	COLUMN_TRACE,
	COLUMN_ADDR,
	COLUMN_DATA_SRC,
	COLUMN_WEIGHT,
	COLUMN_INS_LAT,
	COLUMN_IP,
	COLUMN_SYM,
	COLUMN_SYMOFF,
	COLUMN_DSO,
	COLUMN_SRCLINE,
	COLUMN_IREGS,
	COLUMN_UREGS,
	COLUMN_BRSTACK,
	COLUMN_BRSTACKSYM,
	COLUMN_BRSTACKOFF,
	COLUMN_BPF_OUTPUT,
	COLUMN_INSNLEN,
	COLUMN_INSN,
	COLUMN_PHYS_ADDR,
	COLUMN_DATA_PAGE_SIZE,
	COLUMN_CODE_PAGE_SIZE,
	COLUMN_SRCCODE,
	NR_COLUMNS
};

/* A set of columns is a u64. */
#define COLUMN(name) (UINT64_C(1) << COLUMN_##name)

/* The user's choice for each PERF_TYPE_*, and last for all other types. Zeroed is the default. */
struct column_choice {
	struct type_choice {
		/* The defaults do not apply. */
		bool replaced;
		/* The user named this type of event. */
		bool named;
		u64 added, removed;
	} types[PERF_TYPE_MAX + 1];
};

/* Gives the name of each column in turn, and then NULL. */
const char *column__name_at(size_t index);
/* @text is the argument of one -F. */
bool column_choice__add(struct column_choice *choice, const char *text, GError **err);
/* Refuses a choice that @recording cannot serve. */
bool column_choice__check(const struct column_choice *choice, const struct recording *recording,
			  GError **err);
u64 column_choice__of_event(const struct column_choice *choice, const struct event *event,
			    bool call_graph);

#endif
