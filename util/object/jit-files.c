// SPDX-License-Identifier: GPL-2.0-only
/* Finds the map files and jitdumps that name a process's generated code, and no other process's. */
#include "util/object/jit.h"

#define MAX_LISTING_SIZE 4096
/* This follows "jit:PID@START:" in the identity of an object whose files the header lists. */
#define LISTED "listed"

struct jit_search_state {
	struct object_state *state;
	struct process_life life;
	bool knows_life;
	/* For each kind, the header has settled what the process's own file is. */
	bool settled[NR_JIT_KINDS];
	/* The header says that the process had a /tmp or a pid of its own. */
	bool is_elsewhere;
	bool inherits;
};

static void append_listing(struct object_set *set, s32 pid, u64 start, const char *entries)
{
	struct jit_listing key = { pid, start }, *listing;
	char *old;
	u32 index;

	pthread_mutex_lock(&set->lock);
	index = intern_by(&set->jit_listings, entries, &key);
	listing = index == NO_ID ? NULL : &set->jit_listings.at[index];
	old = listing ? listing->entries : NULL;
	if (!listing) {
		set->out_of_memory = true;
	} else if (!old || (strlen(old) < MAX_LISTING_SIZE && !strstr(old, entries))) {
		listing->entries = g_strconcat(old ?: "", entries, NULL);
		g_free(old);
	}
	pthread_mutex_unlock(&set->lock);
}

/* Reads "PID@START" or a plain pid, and returns what follows. */
static const char *parse_process(const char *text, s32 *pid, u64 *start)
{
	char *rest;

	*pid = strtol(text, &rest, 10);
	*start = *rest == '@' ? strtoull(rest + 1, &rest, 10) : 0;
	return rest;
}

bool jit__add_listed(struct object_set *set, const char *path, struct build_id id)
{
	g_autofree char *entry = NULL;
	const char *rest;
	u64 start;
	s32 pid;

	if (!g_str_has_prefix(path, JIT_LISTING_PREFIX))
		return false;
	rest = parse_process(path + strlen(JIT_LISTING_PREFIX), &pid, &start);
	entry = g_strconcat(build_id__text(&id).hex, rest, ";", NULL);
	append_listing(set, pid, start, entry);
	return true;
}

/* Returns NULL if the header says nothing of the process. */
static char *copy_listing(const struct object_state *state)
{
	struct jit_listing key = { state->described.pid, state->described.process_start };
	struct object_set *set = state->set;
	char *entries;
	u32 index;

	pthread_mutex_lock(&set->lock);
	index = intern__find_by(&set->jit_listings, entries, &key);
	entries = index == NO_ID ? NULL : g_strdup(set->jit_listings.at[index].entries);
	pthread_mutex_unlock(&set->lock);
	return entries;
}

static struct process_life life_of(struct jit_search_state *search)
{
	const struct object_description *process = &search->state->described;
	struct object_set *set = search->state->set;

	pthread_mutex_lock(&set->life_lock);
	if (!search->knows_life && set->life_of)
		search->life =
			set->life_of(set->life_context, process->pid, process->process_start);
	pthread_mutex_unlock(&set->life_lock);
	search->knows_life = true;
	return search->life;
}

static void add_source(struct object_state *state, struct jit_source source)
{
	if (vec__push(&state->jit->sources, source))
		return;
	diag__warn(state->set->options.diag, "out of memory: some generated code has no names");
	found_file__release(&source.file);
	found_file__release(&source.times_file);
}

static void add_file(struct object_state *state, enum jit_kind kind, struct build_id id,
		     struct found_file *found, u64 from, u64 to)
{
	struct jit_source source = { kind, id, found->bytes, .file = *found };

	to = MIN(to, found->bytes.size);
	if (from < to)
		source.part = (struct bytes){ found->bytes.data + from, to - from };
	if (kind == JIT_MAP &&
	    object_set__find_stored(state->set, &id, JIT_TIMES, &source.times_file))
		source.times = source.times_file.bytes;
	add_source(state, source);
}

static bool add_stored(struct object_state *state, enum jit_kind kind, struct build_id id, u64 from,
		       u64 to)
{
	struct found_file found = {};

	if (!object_set__find_stored(state->set, &id, jit_kind_names[kind], &found))
		return false;
	add_file(state, kind, id, &found, from, to);
	return true;
}

static void describe_listed(struct jit_source *source, char **words)
{
	source->is_inherited = strcmp(words[3], "own") != 0;
	source->complete_until = strtoull(words[4] ?: "", NULL, 10);
}

/* @words are the id, the kind, the state, the origin and perhaps a time. */
static void use_listed(struct jit_search_state *search, char **words)
{
	enum jit_kind kind = strcmp(words[1], jit_kind_names[JIT_MAP]) ? JIT_DUMP : JIT_MAP;
	bool is_own = !strcmp(words[3], "own"), *settled = &search->settled[kind];
	char *rest;
	u64 from = strtoull(words[2], &rest, 10);

	search->inherits |= !is_own;
	if (strcmp(words[1], jit_kind_names[kind]))
		return;
	if (*rest == '-') {
		u32 index = search->state->jit->sources.nr;
		/* A runtime may buffer its jitdump past a rotation. Times tell what applies. */
		u64 to = kind == JIT_DUMP && search->state->set->facts.monotonic_clock ?
				 UINT64_MAX :
				 strtoull(rest + 1, NULL, 10);

		*settled |= add_stored(search->state, kind, build_id__parse(words[0]), from, to) &&
			    is_own;
		if (index < search->state->jit->sources.nr)
			describe_listed(&search->state->jit->sources.at[index], words);
	} else if (!strcmp(words[2], "elsewhere")) {
		search->is_elsewhere = true;
	} else if (!search->state->set->options.force) {
		if (strcmp(words[2], "none"))
			jit_process__refuse(search->state, kind,
					    "was another process's when it was recorded");
		*settled = true;
	}
}

static void use_listing(struct jit_search_state *search)
{
	g_autofree char *listing = copy_listing(search->state);
	g_auto(GStrv) entries = NULL;

	/* In a recording that was written to a pipe, the listing comes last. */
	if (!listing) {
		life_of(search);
		listing = copy_listing(search->state);
	}
	entries = g_strsplit(listing ?: "", ";", 0);
	for (char **entry = entries; *entry; entry++) {
		g_auto(GStrv) words = g_strsplit(*entry, " ", 0);

		if (g_strv_length(words) >= 4)
			use_listed(search, words);
	}
}

/* Returns the id under which an archive holds a file that the header does not list. */
static struct build_id unlisted_id(const struct object_state *state, enum jit_kind kind)
{
	g_autofree char *dump = jit_process__path(state, JIT_DUMP);
	const char *path = kind == JIT_MAP ? state->object.path : dump ?: "";
	/* The first version of the format listed a file under its own path. */
	struct build_id id = object_set__header_build_id(state->set, path);

	return id.size ? id :
			 build_id__digest_text(JIT_PREFIX "%d@%" PRIu64, state->described.pid,
					       state->described.process_start);
}

/* Returns why the file cannot be the process's, or NULL. Where times leave doubt, it is not. */
static const char *objection_to(struct jit_search_state *search, const struct found_file *found)
{
	const struct object_state *state = search->state;
	const struct object_set *set = state->set;
	u64 modified = nanoseconds(found->status.st_mtim), start = state->described.process_start;
	struct process_life life = life_of(search);
	struct process_marks now = process_marks__read(state->described.pid);
	u64 reused = now.forked && !state->jit->marks.forked ? process_marks__fork_time(now) : 0;
	u64 end = life.precedes_jit ? object_set__earliest_time(set, life.end) :
				      object_set__latest_time(set, life.end);

	if (jit__is_older(modified, object_set__earliest_time(set, start) ?: state->jit->began))
		return JIT_IS_OLDER;
	if (life.follows_jit && modified < object_set__latest_time(set, start))
		return "may be that of the program which had the pid before";
	if (end && modified > end - (life.precedes_jit ? FILE_TIME_LAG : 0))
		return life.precedes_jit ? "may be that of the program which had the pid next" :
					   JIT_IS_NEWER;
	if (set->facts.end_time && reused > set->facts.end_time && modified > reused)
		return JIT_IS_NEWER;
	return NULL;
}

/* If the recorded process still runs, its files can be found in its own namespaces. */
static void inspect_if_running(struct jit_search_state *search)
{
	struct object_state *state = search->state;
	const struct object_set *set = state->set;
	struct process_marks marks = process_marks__read(state->described.pid);

	if (!set->facts.live && !set->options.symfs && set->facts.kernel_release && marks.forked &&
	    process_marks__fork_time(marks) < set->facts.end_time && !life_of(search).end)
		jit_process__inspect(state);
}

/* Times say nothing of files that were copied to --symfs. */
static void add_from_process(struct jit_search_state *search, enum jit_kind kind)
{
	struct object_state *state = search->state;
	const struct object_options *options = &state->set->options;
	struct found_file found = {};
	const char *objection;

	if ((kind == JIT_MAP && search->is_elsewhere && !state->jit->marks.forked &&
	     !options->symfs && !options->force) ||
	    !jit_process__open(state, kind, &found))
		return;
	objection = options->symfs || options->force ? NULL : objection_to(search, &found);
	if (!objection) {
		add_file(state, kind, unlisted_id(state, kind), &found, 0, UINT64_MAX);
		return;
	}
	jit_process__refuse(state, kind, objection);
	found_file__release(&found);
}

/* The files in /tmp are named by pid, so they say nothing of a recording from another machine. */
static bool may_use_local_files(struct object_set *set)
{
	return !set->archive && (set->options.symfs || !set->facts.kernel_release ||
				 object_set__is_of_running_kernel(set));
}

static void add_unlisted(struct jit_search_state *search)
{
	struct object_state *state = search->state;
	bool is_local = may_use_local_files(state->set), inspected = false;

	for (enum jit_kind kind = 0; kind < NR_JIT_KINDS; kind++) {
		/* The first archives held such a file under an id that was made from the pid. */
		if (search->settled[kind] ||
		    add_stored(state, kind, unlisted_id(state, kind), 0, UINT64_MAX) ||
		    add_stored(state, kind, object__inode_id(state), 0, UINT64_MAX) || !is_local)
			continue;
		if (!inspected)
			inspect_if_running(search);
		inspected = true;
		add_from_process(search, kind);
	}
}

static u32 count_ancestors(const struct object_state *state)
{
	u32 count = 0;

	for (; state->jit->parent && count < MAX_JIT_GENERATIONS; state = state->jit->parent)
		count++;
	return count;
}

/* The inherited files go first, so that the process's own override them. */
static void add_inherited(struct object_state *state)
{
	struct object_state *parent = state->jit->parent;
	typeof(state->jit->sources) own = state->jit->sources;

	if (!parent || count_ancestors(state) == MAX_JIT_GENERATIONS)
		return;
	jit__find_files(parent);
	memset(&state->jit->sources, 0, sizeof(own));
	vec__for_each(source, &parent->jit->sources)
		add_source(state, (struct jit_source){ source->kind, source->id, source->whole,
						       source->part, .times = source->times,
						       .is_inherited = true });
	vec__for_each(source, &own)
		add_source(state, *source);
	vec__release(&own);
}

static void find_files(struct object_state *state)
{
	struct jit_search_state search = { state };

	use_listing(&search);
	add_unlisted(&search);
	if (!search.inherits)
		add_inherited(state);
}

void jit__find_files(struct object_state *state)
{
	object__find_once(state, PART_JIT_FILES, find_files);
}

bool object__jit_file(struct object *object, u32 index, struct jit_file *file)
{
	struct object_state *state = state_of(object);
	const struct jit_source *source;

	jit__find_files(state);
	if (index >= state->jit->sources.nr)
		return false;
	source = &state->jit->sources.at[index];
	*file = (struct jit_file){
		.content = source->part,
		.is_dump = source->kind == JIT_DUMP,
		.offset = source->part.data ? source->part.data - source->whole.data : 0,
		.times = source->times,
		.complete_until = source->complete_until,
		.until = source->is_inherited ? state->described.process_start : 0,
	};
	return true;
}

/* After the prefix comes PID@START, and then :listed::ENTRIES or :MAP-ID:DUMP-ID:DUMP-PATH. */
char *jit__identity(struct object_state *state)
{
	g_autofree char *listing = (jit__find_files(state), copy_listing(state));
	g_autofree char *dump = jit_process__path(state, JIT_DUMP);
	struct build_id map_id = unlisted_id(state, JIT_MAP),
			dump_id = unlisted_id(state, JIT_DUMP);

	return g_strdup_printf(JIT_PREFIX "%d@%" PRIu64 ":%s:%s:%s", state->described.pid,
			       state->described.process_start,
			       listing ? LISTED : build_id__text(&map_id).hex,
			       listing ? "" : build_id__text(&dump_id).hex,
			       listing	    ?:
				       dump ?:
					      "");
}

struct object *jit__add_by_identity(struct object_set *set, const char *path, const char *identity)
{
	g_auto(GStrv) fields = g_strsplit(identity + strlen(JIT_PREFIX), ":", 4);
	struct object_description description = {};

	if (g_strv_length(fields) < 4)
		return NULL;
	parse_process(fields[0], &description.pid, &description.process_start);
	if (!strcmp(fields[1], LISTED)) {
		append_listing(set, description.pid, description.process_start, fields[3]);
	} else {
		object_set__add_build_id(set, path, build_id__parse(fields[1]));
		description.path = fields[3];
		if (*fields[3])
			object_set__add_build_id(set, fields[3], build_id__parse(fields[2]));
		if (*fields[3] && !object_set__add(set, &description))
			return NULL;
	}
	description.path = ANONYMOUS_PATH;
	return object_set__add(set, &description);
}
