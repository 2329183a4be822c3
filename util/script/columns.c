// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/columns.h"

#define OTHER_TYPES PERF_TYPE_MAX
#define LOCATION_COLUMNS (COLUMN(IP) | COLUMN(SYM) | COLUMN(SYMOFF) | COLUMN(DSO))
#define MEMORY_COLUMNS                                                                             \
	(COLUMN(ADDR) | COLUMN(DATA_SRC) | COLUMN(WEIGHT) | COLUMN(PHYS_ADDR) |                    \
	 COLUMN(DATA_PAGE_SIZE) | COLUMN(CODE_PAGE_SIZE) | COLUMN(INS_LAT))

static const struct {
	const char *name;
	/* The samples must have one of these PERF_SAMPLE_* bits, if any is given. */
	u64 needs;
	/* The column that this one adds to. */
	u64 extends;
} columns[NR_COLUMNS] = {
	[COLUMN_COMM] = { "comm" },
	[COLUMN_PID] = { "pid", PERF_SAMPLE_TID },
	[COLUMN_TID] = { "tid", PERF_SAMPLE_TID },
	[COLUMN_CPU] = { "cpu", PERF_SAMPLE_CPU },
	[COLUMN_MISC] = { "misc" },
	[COLUMN_TOD] = { "tod", PERF_SAMPLE_TIME },
	[COLUMN_TIME] = { "time", PERF_SAMPLE_TIME },
	[COLUMN_PERIOD] = { "period" },
	[COLUMN_EVENT] = { "event" },
	[COLUMN_FLAGS] = { "flags" },
	[COLUMN_TRACE] = { "trace" },
	[COLUMN_ADDR] = { "addr", PERF_SAMPLE_ADDR },
	[COLUMN_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC },
	[COLUMN_WEIGHT] = { "weight", PERF_SAMPLE_WEIGHT_TYPE },
	[COLUMN_INS_LAT] = { "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT },
	[COLUMN_IP] = { "ip", PERF_SAMPLE_IP },
	[COLUMN_SYM] = { "sym", PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	[COLUMN_SYMOFF] = { "symoff", 0, COLUMN(SYM) },
	[COLUMN_DSO] = { "dso", PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	[COLUMN_SRCLINE] = { "srcline", 0, COLUMN(IP) },
	[COLUMN_IREGS] = { "iregs", PERF_SAMPLE_REGS_INTR },
	[COLUMN_UREGS] = { "uregs", PERF_SAMPLE_REGS_USER },
	[COLUMN_BRSTACK] = { "brstack" },
	[COLUMN_BRSTACKSYM] = { "brstacksym" },
	[COLUMN_BRSTACKOFF] = { "brstackoff" },
	[COLUMN_BPF_OUTPUT] = { "bpf-output" },
	[COLUMN_INSNLEN] = { "insnlen" },
	[COLUMN_INSN] = { "insn" },
	[COLUMN_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR },
	[COLUMN_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE },
	[COLUMN_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE },
	[COLUMN_SRCCODE] = { "srccode", 0, COLUMN(IP) },
};

const char *column__name_at(size_t index)
{
	return index < NR_COLUMNS ? columns[index].name : NULL;
}

static const char *const type_names[OTHER_TYPES + 1] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
	[PERF_TYPE_BREAKPOINT] = "break",
};

static bool find_column(const char *name, u64 *column, GError **err)
{
	static const char *const unsupported[] = { "brstackinsn", "brstackinsnlen", "callindent",
						   "ipc",	  "machine_pid",    "metric",
						   "synth",	  "vcpu",	    NULL };

	for (enum column i = 0; i < NR_COLUMNS; i++) {
		*column = UINT64_C(1) << i;
		if (!strcmp(columns[i].name, name))
			return true;
	}
	if (g_strv_contains(unsupported, name))
		return fail(err, "perf's field '%s' is not supported", name);
	return fail(err, "there is no field '%s'; perf-sf-script(1) lists them", name);
}

/* Reads "a,b" or "+a,-b". */
static bool parse_list(const char *text, struct type_choice *change, GError **err)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	change->replaced = *text != '+' && *text != '-';
	for (char **item = items; *item; item++) {
		bool has_sign = **item == '+' || **item == '-';
		u64 column;

		if (!**item)
			continue;
		if (has_sign == change->replaced)
			return fail(err, "either every field has a + or a -, or none has");
		if (!find_column(*item + has_sign, &column, err))
			return false;
		change->added = **item == '-' ? change->added & ~column : change->added | column;
		change->removed =
			**item == '-' ? change->removed | column : change->removed & ~column;
	}
	return true;
}

static void apply(struct type_choice *choice, const struct type_choice *change)
{
	if (change->replaced) {
		*choice = *change;
		return;
	}
	choice->added = (choice->added & ~change->removed) | change->added;
	choice->removed = (choice->removed & ~change->added) | change->removed;
}

bool column_choice__add(struct column_choice *choice, const char *text, GError **err)
{
	const char *colon = strchr(text, ':');
	g_autofree char *type_name = colon ? g_strndup(text, colon - text) : NULL;
	struct type_choice change = { .named = colon };
	bool applied = false;

	if (!*text)
		return fail(err, "the list of fields is empty");
	if (!parse_list(colon ? colon + 1 : text, &change, err))
		return false;
	for (u32 type = 0; type <= OTHER_TYPES; type++) {
		if (colon && g_strcmp0(type_names[type], type_name))
			continue;
		apply(&choice->types[type], &change);
		applied = true;
	}
	return applied || fail(err, "'%s' is not one of hw, sw, trace, raw and break", type_name);
}

static u32 type_of(const struct event *event)
{
	return MIN(event->attr.type, OTHER_TYPES);
}

static u64 default_columns(const struct event *event, bool call_graph)
{
	u64 common = COLUMN(COMM) | COLUMN(TID) | COLUMN(CPU) | COLUMN(TIME) | COLUMN(EVENT);
	bool has_chain = call_graph && (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);

	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return common | COLUMN(TRACE) | (has_chain ? LOCATION_COLUMNS : 0);
	return common | COLUMN(PERIOD) | LOCATION_COLUMNS | COLUMN(BPF_OUTPUT) |
	       (event->attr.type == PERF_TYPE_RAW ? MEMORY_COLUMNS : 0);
}

static bool is_recorded(enum column column, const struct event *event)
{
	return !columns[column].needs || (event->attr.sample_type & columns[column].needs);
}

u64 column_choice__of_event(const struct column_choice *choice, const struct event *event,
			    bool call_graph)
{
	const struct type_choice *type = &choice->types[type_of(event)];
	u64 set = type->replaced ? 0 : default_columns(event, call_graph);

	set = (set | type->added) & ~type->removed;
	for (enum column i = 0; i < NR_COLUMNS; i++)
		if (!is_recorded(i, event) || (columns[i].extends & ~set))
			set &= ~(UINT64_C(1) << i);
	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		set &= ~COLUMN(TRACE);
	if (event->attr.type != PERF_TYPE_SOFTWARE ||
	    event->attr.config != PERF_COUNT_SW_BPF_OUTPUT)
		set &= ~COLUMN(BPF_OUTPUT);
	return set;
}

/* A field that was asked for must be there for one event at least. */
static bool check_column(const struct column_choice *choice, const struct recording *recording,
			 enum column column, GError **err)
{
	const struct event *lacking = NULL;

	vec__for_each(event, &recording->events) {
		if (!(choice->types[type_of(*event)].added >> column & 1))
			continue;
		if (column_choice__of_event(choice, *event, true) >> column & 1)
			return true;
		lacking = lacking ?: *event;
	}
	if (lacking && !is_recorded(column, lacking))
		return fail(err, "the samples of %s were recorded without the field '%s'",
			    lacking->name, columns[column].name);
	if (lacking && columns[column].extends)
		return fail(err, "the field '%s' needs the field '%s': add that to -F",
			    columns[column].name,
			    columns[__builtin_ctzll(columns[column].extends)].name);
	return true;
}

bool column_choice__check(const struct column_choice *choice, const struct recording *recording,
			  GError **err)
{
	u32 present = 0;

	vec__for_each(event, &recording->events)
		present |= 1 << type_of(*event);
	for (u32 type = 0; type < OTHER_TYPES; type++)
		if (choice->types[type].named && !(present >> type & 1))
			return fail(err, "-F names %s events, and the recording has none",
				    type_names[type]);
	for (enum column column = 0; column < NR_COLUMNS; column++)
		if (!check_column(choice, recording, column, err))
			return false;
	return true;
}
