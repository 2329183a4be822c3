// SPDX-License-Identifier: GPL-2.0-only
/*
 * Protocol buffers that follow one another read as one, with their lists joined. So each text,
 * function, location and sample is written as a profile of its own when it is first needed.
 */
#include "pprof.pb-c.h"
#include "util/base/text.h"
#include "util/base/gzip.h"
#include "util/export/export.h"

#define MAPPING_ALIGNMENT UINT64_C(4096)

/* A location is a frame, and the location of the frame that it is inlined into, or NO_ID. */
struct pprof_location {
	u32 frame;
	u32 outer;

	/* This is the id in the file, and is 0 until the location is written. */
	u64 location;
};

struct pprof_mapping {
	u32 dso;

	u64 first;
	u64 last;
};

struct pprof {
	ProtobufCBuffer buffer;
	FILE *out;
	const struct export_job *job;
	const struct stack_set *stacks;
	bool out_of_memory;

	/* The id of a pooled text is its index in the file. */
	struct string_pool strings;
	INTERN(const char *) texts;
	/* The names of the sample types, which must differ. */
	INTERN(s64) types;
	/* Ids in the file count from 1. */
	INTERN(u32) functions;
	INTERN(struct pprof_mapping) mappings;
	INTERN(struct pprof_location) sites;
	u64 nr_locations;
	/* This gives each path its index in @sites. */
	u32 *site_of;
	/* These belong to the sample that is being written. */
	VEC(u64) locations;
	VEC(s64) values;
};

#define PART(...)                                                                                  \
	(&(Pprof__Profile){ .base = PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),          \
			    __VA_ARGS__ })

static void append_bytes(ProtobufCBuffer *buffer, size_t size, const u8 *data)
{
	fwrite_unlocked(data, 1, size, ((struct pprof *)buffer)->out);
}

static void emit(struct pprof *pprof, const Pprof__Profile *part)
{
	pprof__profile__pack_to_buffer(part, &pprof->buffer);
}

/* Tells whether @id shows that memory ran out, and remembers it if so. */
static bool lacks(struct pprof *pprof, u32 id)
{
	pprof->out_of_memory |= id == NO_ID;
	return id == NO_ID;
}

static s64 add_text(struct pprof *pprof, const char *text)
{
	const char *pooled = string_pool__add(&pprof->strings, text, strlen(text));
	u32 known = pprof->texts.nr, index = pooled ? intern(&pprof->texts, &pooled) : NO_ID;

	if (!lacks(pprof, index) && index == known) {
		g_autofree char *printable = text__printable(text);

		emit(pprof, PART(.n_texts = 1, .texts = &printable));
	}
	return index;
}

static u64 add_function(struct pprof *pprof, u32 id)
{
	const struct function *function = &pprof->stacks->profile->functions.at[id];
	Pprof__Function entry = PPROF__FUNCTION__INIT;
	u32 known = pprof->functions.nr, index = intern(&pprof->functions, &id);

	if (lacks(pprof, index) || index < known)
		return index + 1;
	entry.id = index + 1;
	entry.name_text = add_text(pprof, function->name);
	entry.file_text = add_text(pprof, function->file);
	entry.first_line = function->line;
	emit(pprof, PART(.n_functions = 1, .functions = &(Pprof__Function *){ &entry }));
	return entry.id;
}

/* Returns the id of the mapping of @frame's object, and extends the mapping to hold @frame. */
static u64 add_mapping(struct pprof *pprof, u32 frame)
{
	const struct profile *profile = pprof->stacks->profile;
	u64 address = profile->frames.at[frame].address;
	struct pprof_mapping wanted = { profile__function_of(profile, frame)->dso, address,
					address };
	u32 index = intern__add((intern_table *)&pprof->mappings, &wanted, sizeof(wanted.dso),
				sizeof(wanted));

	if (lacks(pprof, index))
		return 0;
	pprof->mappings.at[index].first = MIN(pprof->mappings.at[index].first, address);
	pprof->mappings.at[index].last = MAX(pprof->mappings.at[index].last, address);
	return index + 1;
}

static void write_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	const struct dso *dso = &pprof->stacks->profile->dsos.at[mapping->dso];
	Pprof__Mapping entry = PPROF__MAPPING__INIT;

	entry.id = mapping - pprof->mappings.at + 1;
	entry.start = mapping->first & ~(MAPPING_ALIGNMENT - 1);
	entry.end = (mapping->last | (MAPPING_ALIGNMENT - 1)) + 1 ?: UINT64_MAX;
	entry.file_offset = entry.start - dso->address_bias;
	entry.path_text = add_text(pprof, *dso->path ? dso->path : dso->name);
	entry.build_id_text = add_text(pprof, dso->build_id);
	/* These keep a reader from replacing our names with those of a file that it finds. */
	entry.has_functions = entry.has_files = entry.has_lines = entry.has_inlines = true;
	emit(pprof, PART(.n_mappings = 1, .mappings = &(Pprof__Mapping *){ &entry }));
}

static void write_location(struct pprof *pprof, struct pprof_location *innermost, u32 depth)
{
	const struct frame *frames = pprof->stacks->profile->frames.at;
	g_autofree Pprof__Line *lines = g_try_new(Pprof__Line, depth);
	g_autofree Pprof__Line **list = g_try_new(Pprof__Line *, depth);
	Pprof__Location entry = PPROF__LOCATION__INIT;
	const struct pprof_location *site = innermost;

	if (!lines || !list) {
		pprof->out_of_memory = true;
		return;
	}
	for (u32 i = 0; i < depth; i++) {
		if (i)
			site = &pprof->sites.at[site->outer];
		list[i] = &lines[i];
		pprof__line__init(list[i]);
		lines[i].function = add_function(pprof, frames[site->frame].function);
		lines[i].number = frames[site->frame].line;
	}
	entry.id = innermost->location = ++pprof->nr_locations;
	entry.mapping = add_mapping(pprof, site->frame);
	entry.address = frames[site->frame].address;
	entry.n_lines = depth;
	entry.lines = list;
	emit(pprof, PART(.n_locations = 1, .locations = &(Pprof__Location *){ &entry }));
}

/* Returns the location at the end of *@path, and shortens *@path to that location's caller. */
static u64 take_location(struct pprof *pprof, u32 *path)
{
	struct pprof_location *innermost = &pprof->sites.at[pprof->site_of[*path]];
	u32 depth = 0;

	for (u32 site = pprof->site_of[*path]; site != NO_ID; site = pprof->sites.at[site].outer) {
		*path = pprof->stacks->paths.at[*path].parent;
		depth++;
	}
	if (!innermost->location)
		write_location(pprof, innermost, depth);
	return innermost->location;
}

static bool find_sites(struct pprof *pprof)
{
	const struct stack_set *stacks = pprof->stacks;
	const struct frame *frames = stacks->profile->frames.at;

	for (u32 id = ROOT_PATH + 1; id < stacks->paths.nr; id++) {
		const struct stack_path *path = &stacks->paths.at[id];
		struct pprof_location site = { stacks->steps.at[path->step], NO_ID };

		/* --max-stack can have cut off the function that holds the code. */
		if (path->parent != ROOT_PATH &&
		    frames[site.frame].inline_depth ==
			    frames[stacks->steps.at[stacks->paths.at[path->parent].step]]
					    .inline_depth +
				    1)
			site.outer = pprof->site_of[path->parent];
		pprof->site_of[id] = intern_by(&pprof->sites, location, &site);
		if (lacks(pprof, pprof->site_of[id]))
			return false;
	}
	return true;
}

struct pprof_labels {
	Pprof__Label at[3];
	Pprof__Label *list[3];
	size_t nr;
};

static void add_label(struct pprof *pprof, struct pprof_labels *labels, const char *key,
		      const char *text)
{
	Pprof__Label *label = &labels->at[labels->nr];

	if (!*text)
		return;
	pprof__label__init(label);
	label->key_text = add_text(pprof, key);
	label->value_text = add_text(pprof, text);
	labels->list[labels->nr++] = label;
}

/* The id is written as text, because profile stores index only labels that are text. */
static void add_id_label(struct pprof *pprof, struct pprof_labels *labels, const char *key, s32 id)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", id);
	if (id != CONTEXT_UNKNOWN)
		add_label(pprof, labels, key, text);
}

static void write_sample(struct pprof *pprof, const struct stack_row *row)
{
	const struct context *context = pprof->stacks->contexts.at[row->context].context;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	struct pprof_labels labels = {};

	pprof->locations.nr = 0;
	for (u32 path = row->path; path != ROOT_PATH;) {
		u64 location = take_location(pprof, &path);

		pprof->out_of_memory |= !vec__push(&pprof->locations, location);
	}
	add_label(pprof, &labels, "thread", context->comm);
	add_id_label(pprof, &labels, "pid", context->pid);
	add_id_label(pprof, &labels, "tid", context->tid);
	sample.n_locations = pprof->locations.nr;
	sample.locations = pprof->locations.at;
	sample.n_values = pprof->values.nr;
	sample.values = pprof->values.at;
	sample.n_labels = labels.nr;
	sample.labels = labels.list;
	emit(pprof, PART(.n_samples = 1, .samples = &(Pprof__Sample *){ &sample }));
}

/* The chosen series has the first values; the others follow in order. */
static const struct metric_series *series_at(const struct stack_set *stacks, u32 position)
{
	return &stacks->series
			.at[position ? position - (position <= stacks->chosen) : stacks->chosen];
}

/*
 * Returns the least of the rows that @next points at, one in each series, or NULL after the last.
 */
static const struct stack_row *least_row(const struct stack_set *stacks, const u32 *next)
{
	const struct stack_row *least = NULL;

	for (u32 i = 0; i < stacks->series.nr; i++) {
		const struct metric_series *series = series_at(stacks, i);

		if (next[i] < series->rows.nr &&
		    (!least || stack_row__compare(&series->rows.at[next[i]], least) < 0))
			least = &series->rows.at[next[i]];
	}
	return least;
}

static bool counts_samples(const struct metric *metric)
{
	return metric->sampled && metric__of_heap(metric, NULL) == NR_HEAP_METRICS;
}

static void take_values(struct pprof *pprof, const struct metric_series *series, u32 *next,
			const struct stack_row *row)
{
	struct cost cost = {};

	while (*next < series->rows.nr && !stack_row__compare(&series->rows.at[*next], row))
		cost__add(&cost, series->rows.at[(*next)++].cost);
	if (counts_samples(series->metric))
		pprof->out_of_memory |= !vec__push(&pprof->values, cost.samples);
	pprof->out_of_memory |= !vec__push(&pprof->values, cost.value);
}

static void write_samples(struct pprof *pprof)
{
	const struct stack_set *stacks = pprof->stacks;
	g_autofree u32 *next = g_try_new0(u32, stacks->series.nr);

	pprof->out_of_memory |= !next;
	for (const struct stack_row *row; next && (row = least_row(stacks, next));) {
		pprof->values.nr = 0;
		for (u32 i = 0; i < stacks->series.nr; i++)
			take_values(pprof, series_at(stacks, i), &next[i], row);
		write_sample(pprof, row);
	}
}

/*
 * Pyroscope refuses a type with a dash. It and Parca join the types with colons into the name of a
 * Prometheus selector, so only that syntax's letters, digits and underscores are safe.
 */
static s64 add_type_name(struct pprof *pprof, const char *name)
{
	g_autoptr(GString) word = g_string_new(NULL);
	u32 known = pprof->types.nr;
	size_t length;

	for (; *name; name++)
		if (g_ascii_isalnum(*name))
			g_string_append_c(word, *name);
		else if (word->len && g_ascii_isalnum(name[1]))
			g_string_append_c(word, '_');
	length = (word->len ? word : g_string_assign(word, "event"))->len;
	for (u32 copy = 2;; copy++) {
		s64 text = add_text(pprof, word->str);

		if (lacks(pprof, intern(&pprof->types, &text)) || pprof->types.nr > known ||
		    pprof->out_of_memory)
			return text;
		g_string_append_printf(g_string_truncate(word, length), "_%u", copy);
	}
}

static Pprof__ValueType add_type(struct pprof *pprof, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type_text = add_type_name(pprof, name);
	type.unit_text = add_text(pprof, unit);
	emit(pprof, PART(.n_sample_types = 1, .sample_types = &(Pprof__ValueType *){ &type }));
	return type;
}

/* Profile stores recognise a heap profile by these names. */
static const char *type_of(const struct metric *metric)
{
	static const char *const names[] = { "alloc_space", "alloc_objects", "inuse_space",
					     "peak_space" };
	bool of_mappings;
	enum heap_metric which = metric__of_heap(metric, &of_mappings);

	return which == NR_HEAP_METRICS || of_mappings || !metric->sampled ? metric->name :
									     names[which];
}

/* They recognise a CPU profile by the types "samples" and "cpu". */
static void write_chosen_types(struct pprof *pprof, const struct metric_series *series)
{
	const struct metric *metric = series->metric;
	bool is_clock = g_str_has_prefix(metric->name, "cpu-clock") ||
			g_str_has_prefix(metric->name, "task-clock");
	bool by_samples =
		counts_samples(metric) && pprof->job->options.weight == EXPORT_WEIGHT_SAMPLES;
	Pprof__ValueType type;

	if (counts_samples(metric))
		add_type(pprof, "samples", "count");
	type = add_type(pprof, is_clock ? "cpu" : type_of(metric), metric->unit);
	emit(pprof,
	     PART(.period_type = &type,
		  .period = series->total.value / MAX(series->total.samples, 1),
		  .default_type_text = by_samples ? add_text(pprof, "samples") : type.type_text));
}

static void write_types(struct pprof *pprof)
{
	write_chosen_types(pprof, series_at(pprof->stacks, 0));
	for (u32 i = 1; i < pprof->stacks->series.nr; i++) {
		const struct metric *metric = series_at(pprof->stacks, i)->metric;
		g_autofree char *samples = g_strconcat(metric->name, "_samples", NULL);

		if (counts_samples(metric))
			add_type(pprof, samples, "count");
		add_type(pprof, type_of(metric), metric->unit);
	}
}

static void write_comment(struct pprof *pprof, const char *comment)
{
	emit(pprof,
	     PART(.n_comment_texts = 1, .comment_texts = &(s64){ add_text(pprof, comment) }));
}

/*
 * Readers take the first mapping for the program. The program is taken to be the outermost object
 * of the costliest stack that is neither a library nor the kernel.
 */
static void map_program(struct pprof *pprof)
{
	const struct stack_set *stacks = pprof->stacks;
	const struct stack_row *costliest = NULL;
	u32 outermost = NO_ID;

	vec__for_each(row, &series_at(stacks, 0)->rows)
		if (!costliest || row->cost.value > costliest->cost.value)
			costliest = row;
	for (u32 path = costliest ? costliest->path : ROOT_PATH; path != ROOT_PATH;
	     path = stacks->paths.at[path].parent) {
		u32 frame = stacks->steps.at[stacks->paths.at[path].step];
		const struct dso *dso = profile__dso_of(stacks->profile, frame);

		if (*dso->path && !dso->kernel && !strstr(dso->name, ".so"))
			outermost = frame;
	}
	if (outermost != NO_ID)
		add_mapping(pprof, outermost);
}

static void write_parts(struct pprof *pprof)
{
	const struct profile *profile = pprof->stacks->profile;
	const GPtrArray *notes = pprof->stacks->notes;
	u64 duration = profile->last_time - profile->first_time;

	add_text(pprof, "");
	write_types(pprof);
	emit(pprof, PART(.start_ns = profile->written_at - MIN(profile->written_at, duration),
			 .duration_ns = duration));
	write_comment(pprof, export_job__title(pprof->job));
	for (guint i = 0; i < notes->len; i++)
		write_comment(pprof, notes->pdata[i]);
	map_program(pprof);
	write_samples(pprof);
	vec__for_each(mapping, &pprof->mappings)
		write_mapping(pprof, mapping);
}

static bool write_stacks(const struct export_job *job, const struct stack_set *stacks, FILE *out)
{
	g_autofree u32 *site_of = g_try_new0(u32, stacks->paths.nr);
	struct pprof pprof = { { append_bytes }, out, job, stacks, .site_of = site_of };

	if (!site_of)
		return false;
	if (find_sites(&pprof))
		write_parts(&pprof);
	intern__release(&pprof.functions);
	intern__release(&pprof.mappings);
	intern__release(&pprof.sites);
	intern__release(&pprof.texts);
	intern__release(&pprof.types);
	string_pool__release(&pprof.strings);
	vec__release(&pprof.locations);
	vec__release(&pprof.values);
	return !pprof.out_of_memory;
}

static bool write_pprof(const struct export_job *job, GError **err)
{
	AUTO(stack_set) *stacks = export_job__stacks(
		job, (struct stack_set_options){ STEP_FRAME, .all_metrics = true }, err);
	FILE *out = stacks ? gzip__open(job->out) : NULL;
	bool written;

	if (!out)
		return stacks && fail_memory(err);
	written = write_stacks(job, stacks, out);
	fclose(out);
	return written || fail_memory(err);
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.file_names = { "*.pb.gz", "*.pprof", "*.pprof.gz" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.binary = true,
	.wants.lines = true,
	.write = write_pprof,
};
