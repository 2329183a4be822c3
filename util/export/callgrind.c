// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a callgrind file. Each part has its own header and its own names, as KCachegrind needs.
 * util/import/callgrind.c says how the parts of an input are kept in the profile.
 */
#include "util/analyze/records/cost-records.h"
#include "util/base/text.h"
#include "util/export/export.h"

#define FLUSH_SIZE (64 << 10)
/* These include the separators. A line has two subpositions and its costs. */
#define MAX_NUMBER_LENGTH 24
#define MAX_LINE_LENGTH(nr_costs) (((nr_costs) + 2UL) * MAX_NUMBER_LENGTH)
/* KCachegrind reads a difference of positions as 32 bits. */
#define MAX_DIFFERENCE INT32_MAX

typedef INTERN(const char *) name_table;

struct callgrind_printer {
	const struct cost_records *records;
	const struct routines *routines;
	bool with_addresses;
	GString *text;
	/* A line is written backwards from here before it is added to @text. */
	char *line_end;
	FILE *out;
	bool compress;
	bool out_of_memory;
	name_table objects;
	name_table files;
	/*
	 * KCachegrind ties a function's id to its object and file, so two functions of one name get
	 * two ids.
	 */
	name_table functions;

	/* A reader applies these to the next line unless it names others. */
	const char *object;
	const char *function_file;
	struct code_position last;
};

/* Appends @name so that a reader takes it for one name, with any blanks at its ends. */
static void append_name(GString *out, const char *name)
{
	size_t start = out->len;

	text__append_printable(out, *name ? name : "???");
	if (out->str[out->len - 1] == ' ')
		g_string_append(g_string_truncate(out, out->len - 1), "\\x20");
	if (out->str[start] == ' ')
		g_string_insert(g_string_erase(out, start, 1), start, "\\x20");
}

static void print_name(struct callgrind_printer *printer, const char *key, name_table *table,
		       const char *name)
{
	GString *text = g_string_append(printer->text, key);

	/* A name that looks like an id needs a real id before it. */
	if (printer->compress || (name[0] == '(' && g_ascii_isdigit(name[1]))) {
		u32 known = table->nr, id = intern(table, &name);

		printer->out_of_memory |= id == NO_ID;
		g_string_append_printf(text, "(%u)", id + 1);
		if (id < known && printer->compress) {
			g_string_append_c(text, '\n');
			return;
		}
		g_string_append_c(text, ' ');
	}
	append_name(text, name);
	g_string_append_c(text, '\n');
}

static void print_function(struct callgrind_printer *printer, const char *key, u32 routine)
{
	print_name(printer, key, &printer->functions, printer->routines->table.at[routine].name);
}

/* These write backwards from @end, and return the start. */
static char *format_decimal(char *end, u64 value)
{
	do
		*--end = '0' + value % 10;
	while (value /= 10);
	return end;
}

static char *format_address(char *end, u64 value)
{
	if (!value)
		return format_decimal(end, 0);
	for (; value; value >>= 4)
		*--end = "0123456789abcdef"[value & 0xf];
	*--end = 'x';
	*--end = '0';
	return end;
}

static char *format_difference(char *end, u64 value, u64 base)
{
	if (value != base)
		end = format_decimal(end, value > base ? value - base : base - value);
	*--end = value == base ? '*' : value > base ? '+' : '-';
	return end;
}

static void print_number(GString *text, char separator, u64 value)
{
	char buffer[MAX_NUMBER_LENGTH], *end = buffer + sizeof(buffer),
					*start = format_decimal(end, value);

	*--start = separator;
	g_string_append_len(text, start, end - start);
}

static size_t length_of_subposition(u64 value, bool is_address)
{
	size_t length = 1;

	if (is_address && value)
		return strlen("0x") + (g_bit_storage(value) + 3) / 4;
	while (value /= 10)
		length++;
	return length;
}

static char *format_subposition(const struct callgrind_printer *printer, char *end, u64 value,
				u64 base, bool is_address)
{
	if (printer->compress && MAX(value, base) - MIN(value, base) <= MAX_DIFFERENCE) {
		char *start = format_difference(end, value, base);

		if ((size_t)(end - start) < length_of_subposition(value, is_address))
			return start;
	}
	return is_address ? format_address(end, value) : format_decimal(end, value);
}

/* Each cost has a space before it, and zeros at the end are left out. */
static char *format_costs(char *end, const u64 *costs, u32 nr)
{
	while (nr > 1 && !costs[nr - 1])
		nr--;
	while (nr--) {
		end = format_decimal(end, costs[nr]);
		*--end = ' ';
	}
	return end;
}

/* Prints the rest of a line: a position, and then @costs unless that is NULL. */
static void print_position(struct callgrind_printer *printer, const struct code_position *place,
			   const u64 *costs)
{
	char *end = printer->line_end, *start = end - 1;

	*start = '\n';
	if (costs)
		start = format_costs(start, costs, printer->records->columns.nr);
	start = format_subposition(printer, start, place->line, printer->last.line, false);
	if (printer->with_addresses) {
		*--start = ' ';
		start = format_subposition(printer, start, place->address, printer->last.address,
					   true);
	}
	g_string_append_len(printer->text, start, end - start);
}

static const char *object_of(const struct callgrind_printer *printer, u32 routine)
{
	const struct routines *routines = printer->routines;
	u32 dso = routines__function(routines, routine)->dso;

	return dso == UNKNOWN_ID ? "" : routines->profile->dsos.at[dso].path;
}

static void enter_routine(struct callgrind_printer *printer, u32 routine)
{
	const char *file = routines__function(printer->routines, routine)->file;
	const char *object = object_of(printer, routine);

	g_string_append_c(printer->text, '\n');
	if (strcmp(object, printer->object))
		print_name(printer, "ob=", &printer->objects, object);
	if (file != printer->function_file || file != printer->last.file)
		print_name(printer, "fl=", &printer->files, file);
	print_function(printer, "fn=", routine);
	printer->object = object;
	printer->function_file = printer->last.file = file;
}

static void print_call(struct callgrind_printer *printer, const struct cost_record *call)
{
	const char *file = routines__function(printer->routines, call->to.routine)->file;
	const char *object = object_of(printer, call->to.routine);

	/*
	 * pprof writes calls=0 and omits cob= even for another object, so such a call always names
	 * its object.
	 */
	if (strcmp(object, printer->object) || !call->count)
		print_name(printer, "cob=", &printer->objects, object);
	if (file != call->from.file || file != printer->function_file)
		print_name(printer, "cfi=", &printer->files, file);
	print_function(printer, "cfn=", call->to.routine);
	print_number(g_string_append(printer->text, "calls"), '=', call->count);
}

static void print_jump(struct callgrind_printer *printer, const struct cost_record *jump)
{
	if (jump->to.file != jump->from.file)
		print_name(printer, "jfi=", &printer->files, jump->to.file);
	if (jump->to.routine != jump->from.routine)
		print_function(printer, "jfn=", jump->to.routine);
	if (jump->kind == COST_RECORD_JUMP) {
		print_number(g_string_append(printer->text, "jump"), '=', jump->count);
	} else {
		print_number(g_string_append(printer->text, "jcnd"), '=', jump->taken);
		print_number(printer->text, '/', jump->count);
	}
}

static void flush(struct callgrind_printer *printer)
{
	fwrite(printer->text->str, 1, printer->text->len, printer->out);
	g_string_truncate(printer->text, 0);
}

static void print_entry(const struct cost_record *entry, void *context)
{
	struct callgrind_printer *printer = context;
	bool has_costs = entry->kind == COST_RECORD_SELF || entry->kind == COST_RECORD_CALL;

	if (entry->from.routine != printer->last.routine)
		enter_routine(printer, entry->from.routine);
	if (entry->from.file != printer->last.file)
		print_name(printer, entry->from.file == printer->function_file ? "fe=" : "fi=",
			   &printer->files, entry->from.file);
	if (entry->kind != COST_RECORD_SELF) {
		(entry->kind == COST_RECORD_CALL ? print_call : print_jump)(printer, entry);
		g_string_append_c(printer->text, ' ');
		print_position(printer, &entry->to, NULL);
	}
	print_position(printer, &entry->from, has_costs ? entry->costs : NULL);
	printer->last = entry->from;
	if (printer->text->len >= FLUSH_SIZE)
		flush(printer);
}

static bool print_records(const struct export_job *job, struct cost_records *records,
			  bool with_addresses, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *line = g_malloc(MAX_LINE_LENGTH(records->columns.nr));
	struct callgrind_printer printer = {
		.records = records,
		.routines = records->routines,
		.with_addresses = with_addresses,
		.text = text,
		.line_end = line + MAX_LINE_LENGTH(records->columns.nr),
		.out = job->out,
		.compress = !job->options.no_compress,
		.object = "",
		.last.routine = NO_ID,
	};
	bool ok = cost_records__for_each(records, print_entry, &printer, err);

	flush(&printer);
	intern__release(&printer.objects);
	intern__release(&printer.files);
	intern__release(&printer.functions);
	return ok && (!printer.out_of_memory || fail_memory(err));
}

struct callgrind_file {
	const struct export_job *job;
	const struct profile *profile;
	struct cost_records *records;
	bool has_addresses;
	VEC(struct profile_part) parts;
	/* The profile is one callgrind file, whose parts and headers are kept. */
	bool keeps_parts;
	/* The properties are indexed by their keys, because a file may have many parts. */
	INTERN(struct property) properties;
};

static bool is_from_callgrind(const struct profile *profile)
{
	return profile__property(profile, "part 1") && !profile->has_stacks;
}

/* Contexts that belong to the same part compare as equal. */
static int compare_contexts(const void *left, const void *right, void *context)
{
	const struct callgrind_file *writer = context;
	const struct context *a = &writer->profile->contexts.at[*(const u32 *)left];
	const struct context *b = &writer->profile->contexts.at[*(const u32 *)right];

	if (writer->keeps_parts)
		return strverscmp(a->label, b->label);
	if (writer->job->options.separate_threads)
		return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
	return 0;
}

static bool number_parts(struct callgrind_file *writer, u32 *part_of)
{
	u32 nr = writer->profile->contexts.nr;
	g_autofree u32 *contexts = g_try_new(u32, nr);

	if (!contexts)
		return false;
	for (u32 i = 0; i < nr; i++)
		contexts[i] = i;
	qsort_r(contexts, nr, sizeof(*contexts), compare_contexts, writer);
	for (u32 i = 0; i < nr; i++) {
		if ((!i || compare_contexts(&contexts[i - 1], &contexts[i], writer)) &&
		    !vec__push(&writer->parts, (struct profile_part){ .context = contexts[i] }))
			return false;
		part_of[contexts[i]] = writer->parts.nr - 1;
	}
	return true;
}

static bool split_into_parts(struct callgrind_file *writer, const struct filter *filter)
{
	const struct profile *profile = writer->profile;
	g_autofree u32 *part_of = g_try_new(u32, profile->contexts.nr);
	bool ok = part_of && number_parts(writer, part_of);
	struct profile_part *parts = writer->parts.at;

	for (u32 id = 0; ok && id < profile->rows.nr; id++)
		ok = !filter__has_row(filter, id) ||
		     vec__push(&parts[part_of[profile->rows.at[id].context]].rows, id);
	for (u32 id = 0; ok && id < profile->edges.nr; id++)
		ok = !filter__has_edge(filter, id) ||
		     vec__push(&parts[part_of[profile->edges.at[id].context]].edges, id);
	for (u32 id = 0; ok && id < profile->jumps.nr; id++)
		ok = !filter__has_jump(filter, &profile->jumps.at[id]) ||
		     vec__push(&parts[part_of[profile->jumps.at[id].context]].jumps, id);
	return ok;
}

static bool has_addresses(const struct profile *profile)
{
	vec__for_each(frame, &profile->frames)
		if (frame->address)
			return true;
	return false;
}

static void append_line(GString *out, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	text__append_printable(g_string_append(out, key), value);
	g_string_append_c(out, '\n');
}

static const char *part_property(const struct callgrind_file *writer,
				 const struct profile_part *part, const char *suffix)
{
	const char *label = writer->profile->contexts.at[part->context].label;
	g_autofree char *key = g_strconcat(label, suffix, NULL);
	struct property wanted = { profile__string(writer->job->profile, key) };
	u32 id = intern__find_by(&writer->properties, value, &wanted);

	return writer->keeps_parts && id != NO_ID ? writer->properties.at[id].value : NULL;
}

static void describe_samples(const struct callgrind_file *writer, GString *out)
{
	const struct export_job *job = writer->job;

	if (writer->records->routines->root != NO_ID)
		g_string_append(out, "desc: Calls: calls= counts samples, not calls\n"
				     "desc: Recursion: only outermost calls have a cost; "
				     "turn cycle detection off\n");
	vec__for_each(id, &writer->records->columns) {
		const struct metric *metric = &job->profile->metrics.at[*id];

		if (!metric->sampled)
			continue;
		text__append_printable(g_string_append(out, "desc: Unit: "), metric->name);
		append_line(out, " in ",
			    job->options.weight == EXPORT_WEIGHT_SAMPLES ? "samples" :
									   metric->unit);
	}
}

static void describe_part(const struct callgrind_file *writer, const struct profile_part *part,
			  u32 number, GString *out)
{
	const struct context *context = &writer->profile->contexts.at[part->context];
	const char *kept = part_property(writer, part, "");

	if (kept) {
		g_auto(GStrv) lines = g_strsplit(kept, "\n", -1);

		for (char **line = lines; *line; line++)
			append_line(out, "", g_strchomp(*line));
		return;
	}
	if (writer->job->options.separate_threads && context->pid >= 0)
		g_string_append_printf(out, "pid: %d\n", context->pid);
	append_line(out, "cmd: ",
		    profile__property(writer->profile, "cmdline") ?: writer->job->options.title);
	g_string_append_printf(out, "part: %u\n", number);
	if (writer->job->options.separate_threads && context->tid >= 0) {
		g_string_append_printf(out, "thread: %d\n", context->tid);
		append_line(out, "desc: Thread: ", context->comm);
	}
	describe_samples(writer, out);
}

/* Sets @name to one word that is not yet in @used, and adds it there. */
static bool name_event(GString *name, const struct metric *metric, struct string_pool *used)
{
	g_autofree char *word =
		g_strdelimit(text__printable(*metric->name ? metric->name : "event"), " ", '_');
	u32 known = used->strings.nr;

	g_string_assign(name, word);
	for (u32 copy = 2; string_pool__add(used, name->str, name->len); copy++) {
		if (used->strings.nr > known)
			return true;
		g_string_printf(name, "%s_%u", word, copy);
	}
	return false;
}

static void define_event(GString *out, const char *name, const char *formula,
			 const char *description)
{
	bool described = *description;

	if (strpbrk(name, ":=") || !(formula || described))
		return;
	g_string_append(g_string_append(out, "event: "), name);
	if (formula)
		text__append_printable(g_string_append(out, " = "), formula);
	if (described)
		text__append_printable(g_string_append(out, " : "), description);
	g_string_append_c(out, '\n');
}

static bool list_events(const struct callgrind_file *writer, GString *out)
{
	g_autoptr(GString) names = g_string_new("events:");
	g_autoptr(GString) name = g_string_new(NULL);
	struct string_pool used = {};
	bool ok = true;

	vec__for_each(id, &writer->records->columns) {
		const struct metric *metric = &writer->profile->metrics.at[*id];

		ok &= name_event(name, metric, &used);
		define_event(out, name->str, NULL, metric->description);
		g_string_append(g_string_append_c(names, ' '), name->str);
	}
	vec__for_each(metric, &writer->profile->metrics) {
		if (writer->job->options.event || !*metric->formula)
			continue;
		ok &= name_event(name, metric, &used);
		define_event(out, name->str, metric->formula, metric->description);
	}
	g_string_append_printf(out, "%s\n", names->str);
	string_pool__release(&used);
	return ok;
}

/* An input's own summary may exceed its costs. It is kept as long as those costs are unchanged. */
static const char *summary_of(const struct callgrind_file *writer, const struct profile_part *part,
			      const char *totals)
{
	const char *summary = part_property(writer, part, " summary");

	return summary && !g_strcmp0(part_property(writer, part, " totals"), totals) ? summary :
										       totals;
}

static bool write_part(const struct callgrind_file *writer, const struct profile_part *part,
		       u32 number, GError **err)
{
	struct cost_records *records = writer->records;
	g_autoptr(GString) header = g_string_new(number > 1 ? "\n" : "");
	size_t length = MAX_LINE_LENGTH(records->columns.nr);
	g_autofree char *line = g_malloc0(length + 1);
	const char *totals = format_costs(line + length, records->totals, records->columns.nr);

	describe_part(writer, part, number, header);
	append_line(header, "positions: ", writer->has_addresses ? "instr line" : "line");
	if (!list_events(writer, header))
		return fail_memory(err);
	append_line(header, "summary: ", summary_of(writer, part, totals + 1));
	fputs(header->str, writer->job->out);
	if (!print_records(writer->job, records, writer->has_addresses, err))
		return false;
	fprintf(writer->job->out, "\ntotals:%s\n", totals);
	return true;
}

static bool write_parts(struct callgrind_file *writer, GError **err)
{
	AUTO(filter) *filter = filter__new(writer->profile, writer->job->options.selection, err);
	u32 number = 0;

	if (!filter)
		return false;
	if (!writer->records->columns.nr)
		return fail(err, "the profile has no events");
	if (!split_into_parts(writer, filter))
		return fail_memory(err);
	fputs("# callgrind format\nversion: 1\ncreator: perf-sf " PERFSF_VERSION "\n",
	      writer->job->out);
	vec__for_each(part, &writer->parts) {
		bool must_write = !number && part == writer->parts.at + writer->parts.nr - 1;

		if (!cost_records__gather(writer->records, part, err))
			return false;
		if ((writer->records->runs.nr || part_property(writer, part, "") || must_write) &&
		    !write_part(writer, part, ++number, err))
			return false;
	}
	return true;
}

static bool index_properties(struct callgrind_file *writer)
{
	vec__for_each(property, &writer->profile->properties)
		if (intern_by(&writer->properties, value, property) == NO_ID)
			return false;
	return true;
}

static bool write_file(const struct export_job *job, struct cost_records *records, GError **err)
{
	const struct profile *profile = job->profile;
	struct callgrind_file writer = {
		.job = job,
		.profile = profile,
		.records = records,
		.has_addresses = has_addresses(profile),
		.keeps_parts = is_from_callgrind(profile) && !profile->merged,
	};
	bool ok = (index_properties(&writer) || fail_memory(err)) && write_parts(&writer, err) &&
		  profile__check(profile, err);

	intern__release(&writer.properties);
	vec__for_each(part, &writer.parts) {
		vec__release(&part->rows);
		vec__release(&part->edges);
		vec__release(&part->jumps);
	}
	vec__release(&writer.parts);
	return ok;
}

static bool write_callgrind(const struct export_job *job, GError **err)
{
	const struct selection *selection = job->options.selection;
	const struct profile *profile = job->profile;
	const struct routine_options naming = { append_name, job->options.separate_callers,
						!is_from_callgrind(profile) };
	const struct cost_records_options counting = {
		.read = job->options.read,
		.metric = job->options.event ? job->metric : NO_ID,
		.by_samples = job->options.weight == EXPORT_WEIGHT_SAMPLES,
	};
	AUTO(routines) *routines = NULL;
	AUTO(cost_records) *records = NULL;

	if (!profile->has_stacks &&
	    (job->options.separate_callers || selection__uses(selection, SELECT_FOCUS) ||
	     selection__uses(selection, SELECT_IGNORE)))
		return fail(err,
			    "the profile has no call stacks, which --separate-callers, --focus and "
			    "--ignore need for this format");
	routines = routines__new(profile, &naming, err);
	records = routines ? cost_records__new(routines, &counting, err) : NULL;
	return records && write_file(job, records, err);
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.file_names = { "callgrind.out*", "*.callgrind", "*.callgrind.out" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants = { .lines = true, .jumps = true },
	.write = write_callgrind,
};
