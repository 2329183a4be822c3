// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/frame-choice.h"

#include "util/object/object.h"
#include "util/runtime/advice.h"

const char *frame_choice__name(enum frame_choice choice)
{
	static const char *const names[NR_FRAME_CHOICES] = { "", "all", "mixed", "script",
							     "native" };

	return names[choice];
}

bool frame_choice__parse(enum frame_choice *choice, const char *name, GError **err)
{
	for (*choice = FRAMES_ALL; *choice < NR_FRAME_CHOICES; ++*choice)
		if (!strcmp(name, frame_choice__name(*choice)))
			return true;
	return fail(err, "'%s' is not one of mixed, all, script and native", name);
}

static bool holds_interpreter(const struct object *object)
{
	return runtimes__interpret(__atomic_load_n(&object->runtimes, __ATOMIC_RELAXED));
}

struct frame_role object__frame_role(const struct object *object)
{
	if (!object || object->kind != OBJECT_SCRIPT)
		return (struct frame_role){ .is_interpreter = object && holds_interpreter(object) };
	return (struct frame_role){ true, !object__origin(object).is_generated &&
						  strcmp(object->path, WALL_TIME_OBJECT) };
}

static bool has_script_name(const struct location *location)
{
	return location->map && location->map->object->kind == OBJECT_SCRIPT;
}

/*
 * That is all code in the interpreter's file, and what it generates. In a program that has one
 * linked in, only the loop that runs the script can be told from the program's own code.
 */
static bool is_interpreter(const struct location *location, bool runs_script)
{
	const struct object *object = location->map ? location->map->object : NULL;

	return object && object->kind != OBJECT_SCRIPT &&
	       (runs_script || holds_interpreter(object));
}

u32 frame_choice__apply(enum frame_choice choice, struct location *chain, u32 nr)
{
	bool has_script = false;
	u32 kept = 0;

	for (u32 i = 0; i < nr; i++)
		has_script |= chain[i].is_script;
	if (choice != FRAMES_SCRIPT && (!has_script || choice <= FRAMES_ALL))
		return nr;
	for (u32 i = 0; i < nr; i++) {
		bool runs_script = i + 1 < nr && chain[i + 1].is_script;

		if (choice == FRAMES_SCRIPT ? has_script_name(&chain[i]) :
		    choice == FRAMES_NATIVE ? !chain[i].is_script :
					      !is_interpreter(&chain[i], runs_script))
			chain[kept++] = chain[i];
	}
	if (!kept)
		chain[kept++] = (struct location){ NATIVE_CODE_ADDRESS, NATIVE_CODE_ADDRESS };
	return kept;
}
