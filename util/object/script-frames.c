// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/script-frames.h"

#include "util/object/internal.h"

/* Frames lie in blocks that never move, so they can be read while others are added. */
#define BLOCK_SIZE 4096
/* A profiled process chooses these names, so it must not be able to fill the memory. */
#define MAX_TEXT_IN_ALL (128 << 20)
#define MAX_MODULES 65536

struct script_module {
	const char *path;

	const struct mapping *map;
};

struct function_key {
	const char *module, *name, *file;
	u64 line;

	const struct script_function *function;
};

struct script_frame_key {
	const struct script_function *function;
	u32 line, host;
};

struct script_frames {
	/* The lock guards everything but the frames below @nr, which never change. */
	GMutex lock;
	struct string_pool strings;
	u64 text_size;
	struct arena arena;
	INTERN(struct script_module) modules;
	INTERN(struct function_key) functions;
	INTERN(struct script_frame_key) keys;
	u32 nr;
	struct script_frame *blocks[MAX_SCRIPT_FRAMES / BLOCK_SIZE];
};

struct script_frames *script_frames__new(void)
{
	return g_new0(struct script_frames, 1);
}

void script_frames__free(struct script_frames *frames)
{
	string_pool__release(&frames->strings);
	arena__release(&frames->arena);
	intern__release(&frames->modules);
	intern__release(&frames->functions);
	intern__release(&frames->keys);
	g_free(frames);
}

static const char *keep(struct script_frames *frames, const char *text)
{
	u32 known = frames->strings.strings.nr;
	const char *kept = frames->text_size < MAX_TEXT_IN_ALL ?
				   string_pool__add(&frames->strings, text, MAX_SCRIPT_TEXT) :
				   NULL;

	if (frames->strings.strings.nr > known)
		frames->text_size += strlen(kept);
	return kept;
}

static const struct mapping *map_of(struct object_set *set, const char *path)
{
	struct script_frames *frames = set->script_frames;
	struct script_module module = { path };
	u32 index = intern__find_by(&frames->modules, map, &module);
	struct mapping map = { .end = UINT64_MAX };

	if (index != NO_ID)
		return frames->modules.at[index].map;
	if (frames->modules.nr < MAX_MODULES)
		map.object =
			object_set__add(set, &(struct object_description){ path, .script = true });
	module.map = map.object ? arena__copy(&frames->arena, &map, sizeof(map)) : NULL;
	return module.map && intern_by(&frames->modules, map, &module) != NO_ID ? module.map : NULL;
}

const struct script_function *object_set__add_function(struct object_set *set,
						       const struct script_function *function)
{
	struct script_frames *frames = set->script_frames;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&frames->lock);
	struct function_key key = { keep(frames, function->module), keep(frames, function->name),
				    keep(frames, function->file), function->line };
	struct script_function copy = { key.module, key.name, key.file, key.line,
					frames->functions.nr };
	u32 index = intern__find_by(&frames->functions, function, &key);

	if (index != NO_ID)
		return frames->functions.at[index].function;
	if (!key.module || !key.name || !key.file || copy.number == MAX_SCRIPT_FRAMES)
		return NULL;
	copy.map = map_of(set, key.module);
	key.function = copy.map ? arena__copy(&frames->arena, &copy, sizeof(copy)) : NULL;
	return key.function && intern_by(&frames->functions, function, &key) != NO_ID ?
		       key.function :
		       NULL;
}

const struct script_frame *object_set__frame(const struct object_set *set, u64 number)
{
	struct script_frames *frames = set->script_frames;

	if (number >= __atomic_load_n(&frames->nr, __ATOMIC_ACQUIRE))
		return NULL;
	return &frames->blocks[number / BLOCK_SIZE][number % BLOCK_SIZE];
}

static struct script_frame describe_frame(struct script_frame_key key,
					  const struct script_frame *host)
{
	struct script_frame frame = { key.function, key.line, key.host, key.line };

	if (host) {
		frame.inline_depth = host->inline_depth + 1;
		frame.address = (u32)hash__mix(
			hash__mix(g_str_hash(key.function->name), host->address), key.line);
	}
	return frame;
}

u32 object_set__add_frame(struct object_set *set, const struct script_function *function, u32 line,
			  u32 host)
{
	struct script_frames *frames = set->script_frames;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&frames->lock);
	const struct script_frame *outer = object_set__frame(set, host);
	struct script_frame_key key = { function, line, host };
	u32 number = intern__find(&frames->keys, &key);
	struct script_frame **block;

	if (number != NO_ID || !function || frames->nr == MAX_SCRIPT_FRAMES ||
	    (host != NO_ID && (!outer || outer->inline_depth == MAX_SCRIPT_INLINING)))
		return number;
	block = &frames->blocks[frames->nr / BLOCK_SIZE];
	if (!*block)
		*block = arena__alloc(&frames->arena, BLOCK_SIZE * sizeof(**block));
	number = *block ? intern(&frames->keys, &key) : NO_ID;
	if (number == NO_ID)
		return NO_ID;
	(*block)[number % BLOCK_SIZE] = describe_frame(key, outer);
	__atomic_store_n(&frames->nr, number + 1, __ATOMIC_RELEASE);
	return number;
}
