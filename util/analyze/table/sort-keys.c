// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/table/sort-keys.h"

#include "util/sample/spelling.h"
#include "util/base/text.h"

#define OF_FUNCTION (SORT_OF_FRAME | SORT_OF_FUNCTION)
#define OF_LINE (SORT_OF_FRAME | SORT_NEEDS_LINES)
#define OF_BRANCH (SORT_OF_FRAME | SORT_NEEDS_BRANCHES)

static const struct sort_key known_keys[] = {
	{ SORT_COMM, "comm", "Command" },
	{ SORT_PID, "pid", "    Pid:Command" },
	{ SORT_TID, "tid", "    Tid:Command" },
	{ SORT_CPU, "cpu", "CPU" },
	{ SORT_PMU, "pmu", "PMU" },
	{ SORT_TIME, "time", "Time" },
	{ SORT_WAKER, "waker", "Woken by" },
	{ SORT_COMMAND_LINE, "cmdline", "Command line" },
	{ SORT_PARENT, "parent", "Parent symbol" },
	{ SORT_DSO, "dso", "Shared Object", OF_FUNCTION },
	{ SORT_SYMBOL, "symbol", "Symbol", OF_FUNCTION },
	{ SORT_FILE, "file", "File", OF_FUNCTION | SORT_NEEDS_LINES },
	{ SORT_SRCLINE, "srcline", "Source:Line", OF_LINE },
	{ SORT_SRCFILE, "srcfile", "Source File", OF_LINE },
	{ SORT_DSO_FROM, "dso_from", "Source Shared Object", OF_BRANCH },
	{ SORT_DSO_TO, "dso_to", "Target Shared Object", OF_BRANCH },
	{ SORT_SYMBOL_FROM, "symbol_from", "Source Symbol", OF_BRANCH },
	{ SORT_SYMBOL_TO, "symbol_to", "Target Symbol", OF_BRANCH },
	{ SORT_SRCLINE_FROM, "srcline_from", "From Source:Line", OF_BRANCH | SORT_NEEDS_LINES },
	{ SORT_SRCLINE_TO, "srcline_to", "To Source:Line", OF_BRANCH | SORT_NEEDS_LINES },
	{ SORT_ADDRESS_FROM, "addr_from", "Source Address", OF_BRANCH },
	{ SORT_ADDRESS_TO, "addr_to", "Target Address", OF_BRANCH },
	{ SORT_MISPREDICT, "mispredict", "Branch Mispredicted", OF_BRANCH },
	{ SORT_ABORT, "abort", "Transaction abort", OF_BRANCH },
	{ SORT_IN_TX, "in_tx", "Branch in transaction", OF_BRANCH },
	{ SORT_CYCLES, "cycles", "Basic Block Cycles", OF_BRANCH },
};

static const struct sort_key *find_key(const char *name)
{
	g_autofree char *in_full =
		g_str_has_prefix(name, "sym") && !g_str_has_prefix(name, "symbol") ?
			g_strconcat("symbol", name + strlen("sym"), NULL) :
			g_strdup(name);

	for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++)
		if (!strcmp(known_keys[i].name, in_full))
			return &known_keys[i];
	return NULL;
}

const char *sort_key__name_at(size_t index)
{
	return index < ARRAY_SIZE(known_keys) ? known_keys[index].name : NULL;
}

static void add_field(struct sort_order *order, const char *name)
{
	char *field = order->fields[order->nr_fields] = g_strdup(name);

	order->at[order->nr++] = (struct sort_key){ SORT_FIELD, field,
						    strcmp(field, "trace") ? field : "Trace output",
						    .field = order->nr_fields++ };
}

bool sort_order__add(struct sort_order *order, const char *text, GError **err)
{
	g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);

	for (char **name = names; *name; name++) {
		const struct sort_key *key = find_key(*name);

		if (!**name || (key && sort_order__has(order, key->kind)))
			continue;
		if (order->nr == MAX_SORT_KEYS)
			return fail(err, "more than %d sort keys", MAX_SORT_KEYS);
		if (key)
			order->at[order->nr++] = *key;
		else
			add_field(order, *name);
	}
	return order->nr || fail(err, "no sort key in '%s': give keys such as dso,sym", text);
}

u32 sort_order__find(const struct sort_order *order, const char *name)
{
	const struct sort_key *known = find_key(name);

	for (u32 i = 0; i < order->nr; i++)
		if (!strcmp(order->at[i].name, known ? known->name : name))
			return i;
	return NO_ID;
}

void sort_order__release(struct sort_order *order)
{
	for (u32 i = 0; i < order->nr_fields; i++)
		g_free(order->fields[i]);
	*order = (struct sort_order){};
}

bool sort_order__has(const struct sort_order *order, enum sort_kind kind)
{
	for (u32 i = 0; i < order->nr; i++)
		if (order->at[i].kind == kind)
			return true;
	return false;
}

const struct sort_key *sort_order__with(const struct sort_order *order, enum sort_trait trait)
{
	for (u32 i = 0; i < order->nr; i++)
		if (order->at[i].traits & trait)
			return &order->at[i];
	return NULL;
}

bool sort_order__is_by_function(const struct sort_order *order)
{
	for (u32 i = 0; i < order->nr; i++)
		if (!(order->at[i].traits & SORT_OF_FUNCTION))
			return false;
	return sort_order__has(order, SORT_SYMBOL);
}

static struct sort_value field_value(struct profile *profile, const char *label, u32 field)
{
	for (; field && *label; label++)
		field -= *label == *LABEL_SEPARATOR;
	return (struct sort_value){ profile__string_n(profile, label,
						      strcspn(label, LABEL_SEPARATOR)) };
}

static struct sort_value sample_value(const struct sort_key *key, struct profile *profile,
				      const struct sort_input *subject)
{
	const struct context *context = &profile->contexts.at[subject->context];

	switch (key->kind) {
	case SORT_COMM:
		return (struct sort_value){ context->comm };
	case SORT_PID:
		return (struct sort_value){ .number = (u32)context->pid };
	case SORT_TID:
		return (struct sort_value){ .number = (u32)context->tid };
	case SORT_CPU:
		return (struct sort_value){ .number = (u32)context->cpu };
	case SORT_PMU:
		return (struct sort_value){ context->pmu };
	case SORT_WAKER:
		return (struct sort_value){ context->waker };
	case SORT_COMMAND_LINE:
		return (struct sort_value){ profile->command_lines.at[context->command_line] };
	case SORT_TIME:
		return (struct sort_value){ .number = context->time };
	case SORT_PARENT:
		return (struct sort_value){ subject->parent == NO_ID ?
						    NULL :
						    profile->functions.at[subject->parent].name };
	default:
		return field_value(profile, context->label, key->field);
	}
}

static struct sort_value line_value(const struct profile *profile, u32 id)
{
	const struct frame *frame = &profile->frames.at[id];

	if (!frame->line)
		return (struct sort_value){ .function = frame->function };
	return (struct sort_value){ frame->file, frame->line,
				    profile__function_of(profile, id)->dso };
}

static struct sort_value branch_value(enum sort_kind kind, const struct branch_end *branch)
{
	switch (kind) {
	case SORT_MISPREDICT:
		return (struct sort_value){ .number = branch->flags &
						      (BRANCH_PREDICTED | BRANCH_MISPREDICTED) };
	case SORT_ABORT:
		return (struct sort_value){ .number = branch->flags & BRANCH_ABORT };
	case SORT_IN_TX:
		return (struct sort_value){ .number = branch->flags & BRANCH_IN_TX };
	default:
		return (struct sort_value){ .number = branch->cycles };
	}
}

static bool reads_source(enum sort_kind kind)
{
	return kind == SORT_DSO_FROM || kind == SORT_SYMBOL_FROM || kind == SORT_SRCLINE_FROM ||
	       kind == SORT_ADDRESS_FROM;
}

struct sort_value sort_key__value(const struct sort_key *key, struct profile *profile,
				  const struct sort_input *subject)
{
	u32 id = reads_source(key->kind) ? subject->from : subject->frame;
	const struct frame *frame = &profile->frames.at[id];

	switch (key->kind) {
	case SORT_DSO:
	case SORT_DSO_FROM ... SORT_DSO_TO:
		return (struct sort_value){ .dso = profile__function_of(profile, id)->dso };
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM ... SORT_SYMBOL_TO:
		return (struct sort_value){ .function = frame->function };
	case SORT_FILE:
		return (struct sort_value){ profile__function_of(profile, id)->file };
	case SORT_SRCLINE:
		return line_value(profile, subject->position);
	case SORT_SRCLINE_FROM ... SORT_SRCLINE_TO:
		return line_value(profile, id);
	case SORT_SRCFILE:
		return (struct sort_value){ profile->frames.at[subject->position].file };
	case SORT_ADDRESS_FROM ... SORT_ADDRESS_TO:
		return (struct sort_value){ .number = frame->address, .function = frame->function };
	case SORT_MISPREDICT ... SORT_CYCLES:
		return branch_value(key->kind, &profile->branches.at[frame->branch]);
	default:
		return sample_value(key, profile, subject);
	}
}

int sort_value__compare(const struct profile *profile, const struct sort_value *a,
			const struct sort_value *b)
{
	return FIRST_DIFFERENCE(pooled__compare(a->text ?: "", b->text ?: ""),
				function__compare(profile, a->function, b->function),
				COMPARE(a->number, b->number),
				dso__compare(profile, a->dso, b->dso));
}

static void append_symbol(GString *out, const struct profile *profile, u32 function, bool plain)
{
	if (!plain)
		g_string_append(out,
				function__is_in_kernel(profile, &profile->functions.at[function]) ?
					"[k] " :
					"[.] ");
	function__append_name(out, profile, function);
}

static void append_object(GString *out, const struct dso *dso, unsigned int style)
{
	text__append_printable(out, style & SORT_VERBOSE && *dso->path ? dso->path : dso->name);
}

static void append_path(GString *out, const char *path, unsigned int style)
{
	text__append_printable(out, !*path		    ? "??" :
				    style & SORT_FULL_PATHS ? path :
							      text__base_name(path));
}

static void append_line(GString *out, const struct profile *profile, const struct sort_value *value,
			unsigned int style)
{
	if (!value->text) {
		function__append_name(out, profile, value->function);
		return;
	}
	append_path(out, value->text, style);
	g_string_append_printf(out, ":%" PRIu64, value->number);
}

static void append_address(GString *out, const struct profile *profile,
			   const struct sort_value *value, bool plain)
{
	u64 start = profile->functions.at[value->function].start;

	append_symbol(out, profile, value->function, plain);
	if (start && value->number > start)
		g_string_append_printf(out, "+0x%" PRIx64, value->number - start);
}

static const char *flag_text(enum sort_kind kind, u64 flags)
{
	if (kind == SORT_MISPREDICT)
		return !flags ? "N/A" : flags & BRANCH_MISPREDICTED ? "Y" : "N";
	return !flags ? "." : kind == SORT_ABORT ? "A" : "T";
}

void sort_key__append(GString *out, const struct sort_key *key, const struct profile *profile,
		      const struct sort_value *value, unsigned int style)
{
	bool plain = style & SORT_PLAIN;

	switch (key->kind) {
	case SORT_PID ... SORT_TID:
		g_string_append_printf(out, "%*d:", plain ? 0 : 7, (s32)value->number);
		text__append_printable(out, value->text);
		break;
	case SORT_CPU:
		g_string_append_printf(out, plain ? "%d" : "%.3d", (s32)value->number);
		break;
	case SORT_TIME:
		g_string_append_printf(out, "%" PRIu64 ".%06" PRIu64, value->number / NSEC_PER_SEC,
				       value->number % NSEC_PER_SEC / 1000);
		if (value->number % 1000)
			g_string_append_printf(out, "%03" PRIu64, value->number % 1000);
		break;
	case SORT_DSO:
	case SORT_DSO_FROM ... SORT_DSO_TO:
		append_object(out, &profile->dsos.at[value->dso], style);
		break;
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM ... SORT_SYMBOL_TO:
		if (style & SORT_VERBOSE)
			g_string_append_printf(out, "0x%-16" PRIx64 " ",
					       profile->functions.at[value->function].start);
		append_symbol(out, profile, value->function, plain);
		break;
	case SORT_FILE:
	case SORT_SRCFILE:
		append_path(out, value->text, style);
		break;
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM ... SORT_SRCLINE_TO:
		append_line(out, profile, value, style);
		break;
	case SORT_ADDRESS_FROM ... SORT_ADDRESS_TO:
		append_address(out, profile, value, plain);
		break;
	case SORT_MISPREDICT ... SORT_IN_TX:
		g_string_append(out, flag_text(key->kind, value->number));
		break;
	case SORT_CYCLES:
		g_string_append_printf(out, value->number ? "%" PRIu64 : "-", value->number);
		break;
	case SORT_PARENT:
		text__append_printable(out, value->text ?: "[other]");
		break;
	default:
		text__append_printable(out, *value->text ? value->text : "-");
	}
}
