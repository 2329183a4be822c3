// SPDX-License-Identifier: GPL-2.0-only
/* Works out what a mapping record describes, and gives equal descriptions the same object. */
#include <fnmatch.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "util/base/text.h"
#include "util/object/jit.h"

#define DELETED_SUFFIX " (deleted)"

static const char *keep_text(struct object_set *set, const char *text, size_t length)
{
	const char *kept;

	pthread_mutex_lock(&set->lock);
	kept = string_pool__add(&set->strings, text, length);
	pthread_mutex_unlock(&set->lock);
	return kept;
}

const char *object_set__keep(struct object_set *set, const char *text)
{
	return text ? keep_text(set, text, strlen(text)) : NULL;
}

char *object_options__cache_directory(const struct object_options *options)
{
	const char *chosen = options->buildid_dir ?: getenv("PERF_BUILDID_DIR");

	return chosen && *chosen ? g_strdup(chosen) :
				   g_build_filename(g_get_home_dir(), ".debug", NULL);
}

static struct object_options copy_options(const struct object_options *options)
{
	struct object_options copy = *options;

	copy.diag = diag__get(options->diag);
	copy.symfs = g_strdup(options->symfs);
	copy.kallsyms = g_strdup(options->kallsyms);
	copy.buildid_dir = g_strdup(options->buildid_dir);
	return copy;
}

static void release_options(struct object_options *options)
{
	diag__free(options->diag);
	g_free((char *)options->symfs);
	g_free((char *)options->kallsyms);
	g_free((char *)options->buildid_dir);
}

struct object_set *object_set__new(const struct object_options *options,
				   const struct object_facts *facts)
{
	struct object_set *set = g_atomic_rc_box_new0(struct object_set);

	if (options)
		set->options = copy_options(options);
	set->cache_directory = object_options__cache_directory(&set->options);
	set->script_frames = script_frames__new();
	pthread_mutex_init(&set->lock, NULL);
	pthread_mutex_init(&set->kallsyms_lock, NULL);
	pthread_mutex_init(&set->life_lock, NULL);
	if (facts) {
		set->facts = *facts;
		set->facts.kernel_release = object_set__keep(set, facts->kernel_release);
		set->facts.arch = object_set__keep(set, facts->arch);
	}
	return set;
}

void object_state__free(struct object_state *state)
{
	for (enum object_part part = 0; part < NR_PARTS; part++)
		image__free(state->images[NR_PARTS - 1 - part]);
	found_file__release(&state->names);
	jit_process__free(state);
	pthread_mutex_destroy(&state->lock);
	g_free(state->identity);
	free(state);
}

static void release_set(void *pointer)
{
	struct object_set *set = pointer;

	vec__for_each(key, &set->objects)
		object_state__free(key->state);
	intern__release(&set->objects);
	script_frames__free(set->script_frames);
	archive__free(set->archive);
	vec__for_each(listing, &set->jit_listings)
		g_free(listing->entries);
	intern__release(&set->jit_listings);
	g_free(set->leftovers);
	found_file__release(&set->running_kallsyms);
	g_free(set->kallsyms_modules);
	string_pool__release(&set->strings);
	intern__release(&set->build_ids);
	pthread_mutex_destroy(&set->lock);
	pthread_mutex_destroy(&set->kallsyms_lock);
	pthread_mutex_destroy(&set->life_lock);
	release_options(&set->options);
	g_free(set->cache_directory);
	vec__release(&set->early_digests);
}

struct object_set *object_set__get(struct object_set *set)
{
	return g_atomic_rc_box_acquire(set);
}

void object_set__free(struct object_set *set)
{
	if (set)
		g_atomic_rc_box_release_full(set, release_set);
}

void object_set__trim(struct object_set *set)
{
	vec__for_each(key, &set->objects)
		for (enum object_part part = 0; part < NR_PARTS; part++)
			if (key->state->images[part])
				image__trim(key->state->images[part]);
	if (set->archive)
		archive__trim(set->archive);
}

void object_set__warn_to(struct object_set *set, struct diag *diag)
{
	struct diag *old = set->options.diag;

	set->options.diag = diag__get(diag);
	diag__free(old);
}

bool object_set__is_live(const struct object_set *set)
{
	return set->facts.live;
}

clockid_t object_set__clock(const struct object_set *set)
{
	return set->facts.clock;
}

bool object_set__has_monotonic_clock(struct object_set *set)
{
	return set->facts.monotonic_clock;
}

void object_set__use_archive(struct object_set *set, struct archive *archive)
{
	set->archive = archive__get(archive);
}

void object_set__add_build_id(struct object_set *set, const char *path, struct build_id id)
{
	struct path_build_id entry = { .id = id };
	u32 index;

	if (!id.size || jit__add_listed(set, path, id))
		return;
	/* Where perf found the kernel's image, it lists the kernel under that file's path. */
	if (g_str_has_prefix(text__base_name(path), "vmlinux"))
		path = KERNEL_NAME;
	entry.path = object_set__keep(set, path);
	pthread_mutex_lock(&set->lock);
	index = entry.path ? intern_by(&set->build_ids, id, &entry) : NO_ID;
	if (index == NO_ID)
		set->out_of_memory = true;
	else if (!build_id__equal(&set->build_ids.at[index].id, &id))
		set->build_ids.at[index].id = (struct build_id){};
	pthread_mutex_unlock(&set->lock);
}

struct build_id object_set__header_build_id(struct object_set *set, const char *path)
{
	struct path_build_id entry = { object_set__keep(set, path) };
	u32 index;

	pthread_mutex_lock(&set->lock);
	index = intern__find_by(&set->build_ids, id, &entry);
	if (index != NO_ID)
		entry = set->build_ids.at[index];
	pthread_mutex_unlock(&set->lock);
	return entry.id;
}

bool object_set__is_of_running_kernel(struct object_set *set)
{
	struct build_id recorded = object_set__header_build_id(set, KERNEL_NAME), running;
	struct object_facts facts = set->facts;
	struct utsname host;

	if (set->facts.live)
		return true;
	running = build_id__of_running_kernel(NULL);
	if (recorded.size && running.size)
		return build_id__equal(&recorded, &running);
	return facts.kernel_release && !uname(&host) &&
	       !strcmp(facts.kernel_release, host.release) &&
	       (!facts.arch || !strcmp(facts.arch, host.machine));
}

static u64 time_of_day(const struct object_set *set, u64 time, s64 epoch)
{
	if (set->facts.live)
		epoch = clock__epoch(set->facts.clock);
	else if (!set->facts.latest_epoch)
		return 0;
	return time ? time + epoch : 0;
}

u64 object_set__earliest_time(const struct object_set *set, u64 time)
{
	return time_of_day(set, time, set->facts.earliest_epoch);
}

u64 object_set__latest_time(const struct object_set *set, u64 time)
{
	return time_of_day(set, time, set->facts.latest_epoch);
}

bool object_path__is_anonymous(const char *path)
{
	static const char *const prefixes[] = { ANONYMOUS_PATH, "/dev/zero", "/anon_hugepage",
						"[stack",	"/SYSV",     "[heap]",
						"[anon:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return false;
}

static enum object_kind kind_of(const struct object_description *description)
{
	const char *path = description->path;

	if (description->script)
		return OBJECT_SCRIPT;
	if (description->kernel_symbol)
		return OBJECT_KERNEL_SYMBOL;
	if (g_str_has_prefix(path, KERNEL_NAME))
		return OBJECT_KERNEL;
	if (description->kernel)
		return path[0] == '/' || path[0] == '[' ? OBJECT_MODULE : OBJECT_OTHER;
	if (!strcmp(path, "[vdso]"))
		return OBJECT_VDSO;
	if (object_path__is_anonymous(path) ||
	    (description->generated && !object_path__is_dump(path)))
		return OBJECT_JIT;
	return path[0] == '[' || object_path__is_dump(path) ? OBJECT_OTHER : OBJECT_FILE;
}

static u64 variant_of(const struct object_set *set, const struct object_description *description,
		      enum object_kind kind)
{
	switch (kind) {
	case OBJECT_KERNEL:
		return description->offset;
	case OBJECT_MODULE:
	case OBJECT_KERNEL_SYMBOL:
		return description->start;
	case OBJECT_VDSO:
		/* A 32-bit process has a vDSO of its own. */
		return description->start && description->start <= UINT32_MAX;
	case OBJECT_JIT:
		return description->process_start;
	case OBJECT_FILE:
		if (set->facts.live && !description->build_id.size)
			return object_set__file_version(set, description);
		return 0;
	default:
		return 0;
	}
}

static struct object_key key_of(struct object_set *set,
				const struct object_description *description)
{
	enum object_kind kind = kind_of(description);
	struct object_key key = {
		.path = object_set__keep(set,
					 kind == OBJECT_JIT ? ANONYMOUS_PATH : description->path),
		.variant = variant_of(set, description, kind),
		.kind = kind,
	};

	if (kind == OBJECT_JIT)
		key.inode = description->pid;
	else
		key.build_id = description->build_id;
	if (kind == OBJECT_FILE && (description->generation & DIGEST_FLAG)) {
		key.generation = description->generation;
	} else if (kind == OBJECT_FILE) {
		key.device = makedev(description->major, description->minor);
		key.inode = description->inode;
		key.generation = description->generation;
	}
	return key;
}

char *module__name(const char *path)
{
	const char *base = text__base_name(path), *suffix = g_strrstr(base, ".ko");

	if (!suffix)
		return g_strdup(base);
	return g_strdelimit(g_strdup_printf("[%.*s]", (int)(suffix - base), base), "-", '_');
}

static bool name_object(struct object_state *state)
{
	struct object *object = &state->object;
	const char *path = state->described.path;
	g_autofree char *made_path = NULL, *name = NULL;
	size_t length = strlen(path);

	if (g_str_has_suffix(path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	state->file_path = keep_text(state->set, path, length);
	if (object->kind == OBJECT_KERNEL) {
		path = KERNEL_NAME;
	} else if (object->kind == OBJECT_MODULE) {
		name = module__name(path);
	} else if (object->kind == OBJECT_JIT) {
		made_path = jit__map_path(state->described.pid);
		path = made_path;
		name = g_strdup_printf("[JIT] tid %d", state->described.pid);
	}
	object->is_injected = object->kind == OBJECT_FILE &&
			      !fnmatch("jitted-[0-9]*-[0-9]*.so", text__base_name(path), 0);
	object->path = object_set__keep(state->set, path);
	object->name = object_set__keep(state->set, name		 ?:
							    *path == '<' ? path :
									   text__base_name(path));
	return state->file_path && object->path && object->name;
}

static struct object_state *new_state(struct object_set *set, struct object_key *key,
				      const struct object_description *description)
{
	struct object_state *state = calloc(1, sizeof(*state));
	bool kernel =
		description->kernel || description->kernel_symbol || key->kind == OBJECT_KERNEL;

	if (!state)
		return NULL;
	*state = (struct object_state){
		.object = { .index = set->objects.nr,
			    .kind = key->kind,
			    .kernel = kernel,
			    .absolute = kernel || key->kind == OBJECT_JIT ||
					key->kind == OBJECT_SCRIPT },
		.set = set,
		.described = *description,
		.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
	};
	state->described.path = key->path;
	state->described.build_id = key->build_id;
	if (key->generation & DIGEST_FLAG)
		state->digest = key->generation;
	key->state = state;
	if (name_object(state) && (key->kind != OBJECT_JIT || jit_process__make(state)) &&
	    intern_by(&set->objects, state, key) != NO_ID)
		return state;
	object_state__free(state);
	return NULL;
}

/*
 * Open the file now, because it may be gone by the first sample. If that fails, try again for each
 * process that maps it, because one may reach it where another did not.
 */
static void open_while_live(struct object_state *state, const struct object_description *where)
{
	s32 *recent = state->set->recent_pids;

	recent[(u32)where->pid % ARRAY_SIZE(state->set->recent_pids)] = where->pid;
	pthread_mutex_lock(&state->lock);
	if (!state->images[PART_IMAGE])
		object__find_image(state, where);
	once__end(&state->searched[PART_IMAGE], &state->lock);
}

static struct object_state *find_or_make(struct object_set *set,
					 const struct object_description *description)
{
	struct object_key key = key_of(set, description);
	u32 index = intern__find_by(&set->objects, state, &key);

	if (!key.path || set->out_of_memory)
		return NULL;
	return index == NO_ID ? new_state(set, &key, description) : set->objects.at[index].state;
}

static struct object_description describe_jit(s32 pid, u64 start)
{
	return (struct object_description){ ANONYMOUS_PATH, .pid = pid, .process_start = start };
}

/* A runtime maps its jitdump only to tell where that is. */
static bool note_dump(struct object_set *set, const struct object_description *dump)
{
	struct object_description owner = describe_jit(dump->pid, dump->process_start);
	struct object_state *state = find_or_make(set, &owner);

	if (state)
		jit_process__set_dump(state, dump->path);
	return state;
}

struct object *object_set__add(struct object_set *set, const struct object_description *description)
{
	struct object_state *state = find_or_make(set, description);
	struct object *object = state ? &state->object : NULL;

	if (!object || (object->kind == OBJECT_OTHER && object_path__is_dump(description->path) &&
			!note_dump(set, description)))
		return NULL;
	state->idle_rounds = 0;
	if (object->kind == OBJECT_KERNEL)
		object_set__add_build_id(set, KERNEL_NAME, description->build_id);
	if (object->kind == OBJECT_FILE && set->facts.live)
		open_while_live(state, description);
	return object;
}

struct object *object_set__add_forked(struct object *parent, s32 pid, u64 start)
{
	struct object_set *set = object__set(parent);
	struct object_description child = describe_jit(pid, start);
	u32 known = set->objects.nr;
	struct object_state *state = find_or_make(set, &child);

	/* Only a new object gets a parent, so that no input can make a cycle. */
	if (set->objects.nr > known) {
		state->jit->parent = state_of(parent);
		state_of(parent)->holders++;
	}
	return state ? &state->object : NULL;
}

struct object_state *object_set__find_jit(struct object_set *set, s32 pid, u64 start)
{
	struct object_description description = describe_jit(pid, start);
	struct object_key key = key_of(set, &description);
	u32 index = intern__find_by(&set->objects, state, &key);

	return index == NO_ID ? NULL : set->objects.at[index].state;
}

struct object *object_set__open(struct object_set *set, const char *path, GError **err)
{
	AUTO(image) *image = image__open(path, err);
	struct object_key key = { .kind = OBJECT_FILE, .variant = UINT64_MAX };
	struct object_state *state;
	u32 index;

	if (!image)
		return NULL;
	key.path = object_set__keep(set, path);
	key.build_id = image->build_id;
	index = intern__find_by(&set->objects, state, &key);
	if (index != NO_ID)
		return object_set__at(set, index);
	state = key.path ? new_state(set, &key, &(struct object_description){}) : NULL;
	if (!state) {
		fail_memory(err);
		return NULL;
	}
	state->images[PART_IMAGE] = g_steal_pointer(&image);
	state->searched[PART_IMAGE] = true;
	return &state->object;
}

u32 object_set__count(const struct object_set *set)
{
	return set->objects.nr;
}

struct object *object_set__at(const struct object_set *set, u32 index)
{
	return &set->objects.at[index].state->object;
}

const struct object_options *object_set__options(const struct object_set *set)
{
	return &set->options;
}
