// SPDX-License-Identifier: GPL-2.0-only
/* A callgrind file: its parts and their headers. util/import/callgrind.c says how parts arrive. */
#include "util/base/text.h"
#include "util/export/callgrind-writer.h"

struct writer {
	const struct export_job *job;
	const struct profile *profile;
	struct body *body;
	bool has_addresses;
	VEC(struct part) parts;
	/* The profile is one callgrind file, whose parts and headers are kept. */
	bool keeps_parts;
	GHashTable *properties;
};

static bool is_from_callgrind(const struct profile *profile)
{
	return profile__property(profile, "part 1") && !profile->has_stacks;
}

/* 0 for contexts that share a part. */
static int compare_contexts(const void *left, const void *right, void *context)
{
	const struct writer *writer = context;
	const struct context *a = &writer->profile->contexts.at[*(const u32 *)left];
	const struct context *b = &writer->profile->contexts.at[*(const u32 *)right];

	if (writer->keeps_parts)
		return strverscmp(a->label, b->label);
	if (writer->job->options.separate_threads)
		return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
	return 0;
}

static bool number_parts(struct writer *writer, u32 *part_of)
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
		    !vec__push(&writer->parts, (struct part){ .context = contexts[i] }))
			return false;
		part_of[contexts[i]] = writer->parts.nr - 1;
	}
	return true;
}

static bool has_jump(const struct profile *profile, const struct filter *filter, u32 id)
{
	const struct jump *jump = &profile->jumps.at[id];

	return filter__has_context(filter, jump->context) &&
	       filter__has_function(filter, profile->frames.at[jump->from].function);
}

static bool split_into_parts(struct writer *writer, const struct filter *filter)
{
	const struct profile *profile = writer->profile;
	g_autofree u32 *part_of = g_try_new(u32, profile->contexts.nr);
	bool ok = part_of && number_parts(writer, part_of);
	struct part *parts = writer->parts.at;

	for (u32 id = 0; ok && id < profile->rows.nr; id++)
		ok = !filter__has_row(filter, id) ||
		     vec__push(&parts[part_of[profile->rows.at[id].context]].rows, id);
	for (u32 id = 0; ok && id < profile->edges.nr; id++)
		ok = !filter__has_edge(filter, id) ||
		     vec__push(&parts[part_of[profile->edges.at[id].context]].edges, id);
	for (u32 id = 0; ok && id < profile->jumps.nr; id++)
		ok = !has_jump(profile, filter, id) ||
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

static const char *part_property(const struct writer *writer, const struct part *part,
				 const char *suffix)
{
	const char *label = writer->profile->contexts.at[part->context].label;
	g_autofree char *key = g_strconcat(label, suffix, NULL);

	return writer->keeps_parts ? g_hash_table_lookup(writer->properties, key) : NULL;
}

static void describe_samples(const struct writer *writer, GString *out)
{
	const struct export_job *job = writer->job;

	if (writer->body->routines->root != NO_ID)
		g_string_append(out, "desc: Calls: calls= counts samples, not calls\n"
				     "desc: Recursion: only outermost calls have a cost; "
				     "turn cycle detection off\n");
	vec__for_each(id, &writer->body->columns) {
		const struct metric *metric = &job->profile->metrics.at[*id];

		if (!metric->sampled)
			continue;
		text__append_printable(g_string_append(out, "desc: Unit: "), metric->name);
		append_line(out, " in ",
			    job->options.weight == EXPORT_WEIGHT_SAMPLES ? "samples" :
									   metric->unit);
	}
}

static void describe_part(const struct writer *writer, const struct part *part, u32 number,
			  GString *out)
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

/* One word, unlike any in @used, which owns the result. */
static const char *event_name(const struct metric *metric, GHashTable *used)
{
	g_autofree char *word =
		g_strdelimit(text__printable(*metric->name ? metric->name : "event"), " ", '_');
	char *name = g_strdup(word);

	for (u32 copy = 2; g_hash_table_contains(used, name); copy++) {
		g_free(name);
		name = g_strdup_printf("%s_%u", word, copy);
	}
	g_hash_table_add(used, name);
	return name;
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

static void list_events(const struct writer *writer, GString *out)
{
	g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) names = g_string_new("events:");

	vec__for_each(id, &writer->body->columns) {
		const struct metric *metric = &writer->profile->metrics.at[*id];
		const char *name = event_name(metric, used);

		define_event(out, name, NULL, metric->description);
		g_string_append(g_string_append_c(names, ' '), name);
	}
	vec__for_each(metric, &writer->profile->metrics)
		if (!writer->job->options.event && *metric->formula)
			define_event(out, event_name(metric, used), metric->formula,
				     metric->description);
	g_string_append_printf(out, "%s\n", names->str);
}

/* A file's own summary may exceed its costs, and holds for as long as those are unchanged. */
static const char *summary_of(const struct writer *writer, const struct part *part,
			      const char *totals)
{
	const char *summary = part_property(writer, part, " summary");

	return summary && !g_strcmp0(part_property(writer, part, " totals"), totals) ? summary :
										       totals;
}

static bool write_part(const struct writer *writer, const struct part *part, u32 number,
		       GError **err)
{
	const struct body *body = writer->body;
	g_autoptr(GString) header = g_string_new(number > 1 ? "\n" : "");
	g_autoptr(GString) totals = g_string_new(NULL);

	callgrind__append_costs(totals, body->totals, body->columns.nr);
	describe_part(writer, part, number, header);
	append_line(header, "positions: ", writer->has_addresses ? "instr line" : "line");
	list_events(writer, header);
	append_line(header, "summary: ", summary_of(writer, part, totals->str + 1));
	fputs(header->str, writer->job->out);
	if (!body__print(body, writer->has_addresses, err))
		return false;
	fprintf(writer->job->out, "\ntotals:%s\n", totals->str);
	return true;
}

static bool write_parts(struct writer *writer, GError **err)
{
	AUTO(filter) *filter = filter__new(writer->profile, writer->job->options.selection, err);
	u32 number = 0;

	if (!filter)
		return false;
	if (!writer->body->columns.nr)
		return fail(err, "the profile has no events");
	if (!split_into_parts(writer, filter))
		return fail_memory(err);
	fputs("# callgrind format\nversion: 1\ncreator: perf-sf " PERFSF_VERSION "\n",
	      writer->job->out);
	vec__for_each(part, &writer->parts) {
		bool is_last_chance = !number && part == writer->parts.at + writer->parts.nr - 1;

		if (!body__gather(writer->body, part, err))
			return false;
		if ((writer->body->entries.nr || part_property(writer, part, "") ||
		     is_last_chance) &&
		    !write_part(writer, part, ++number, err))
			return false;
	}
	return true;
}

static bool write_body(struct body *body, GError **err)
{
	const struct profile *profile = body->job->profile;
	g_autoptr(GHashTable) properties = g_hash_table_new(g_str_hash, g_str_equal);
	struct writer writer = {
		.job = body->job,
		.profile = profile,
		.body = body,
		.has_addresses = has_addresses(profile),
		.keeps_parts = is_from_callgrind(profile) && !profile->merged,
		.properties = properties,
	};
	bool ok;

	vec__for_each(property, &profile->properties)
		g_hash_table_insert(properties, (char *)property->key, (char *)property->value);
	ok = write_parts(&writer, err);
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

	if (!profile->has_stacks &&
	    (job->options.separate_callers || selection__uses(selection, SELECT_FOCUS) ||
	     selection__uses(selection, SELECT_IGNORE)))
		return fail(err,
			    "the profile has no call stacks, which --separate-callers, --focus and "
			    "--ignore need for this format");

	AUTO(routines) *routines = routines__new(profile, job->options.separate_callers,
						 !is_from_callgrind(profile), err);
	AUTO(body) *body = routines ? body__new(job, routines, err) : NULL;

	return body && write_body(body, err);
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.file_names = { "callgrind.out*", "*.callgrind", "*.callgrind.out" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants = { .lines = true, .jumps = true },
	.write = write_callgrind,
};
