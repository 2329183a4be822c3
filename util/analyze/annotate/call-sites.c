// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate/call-sites.h"

#include <elf.h>

#include "util/profile/keys.h"
#include "util/profile/objects.h"
#include "util/symbol/disassemble.h"

#define X86_CALL 0xe8
#define X86_CALL_SIZE 5

/* This describes a frame at a call, with the object and the start of the function that holds it. */
struct call_instruction {
	u32 dso;
	u32 frame;
	u64 function;
	u64 address;
};

struct call_aligner {
	const struct profile *profile;
	u64 *addresses;
	VEC(struct call_instruction) sites;
	/* The running disassembly is looking for this call. */
	const struct call_instruction *site;
};

static int compare_sites(const void *left, const void *right, void *unused)
{
	const struct call_instruction *a = left, *b = right;

	if (a->dso != b->dso)
		return COMPARE(a->dso, b->dso);
	return COMPARE(a->function, b->function) ?: COMPARE(a->address, b->address);
}

/* The frames inlined at a call share its address, and follow their host in the stack. */
static bool add_call(struct call_aligner *aligner, u32 caller, bool *seen)
{
	const struct profile *profile = aligner->profile;
	const struct function *host = profile__function_of(
		profile, profile->stacks.at[stack__host(profile, caller)].frame);

	for (u32 stack = caller; stack && host->start; stack = profile->stacks.at[stack].parent) {
		u32 id = profile->stacks.at[stack].frame;
		const struct frame *frame = &profile->frames.at[id];

		if (!seen[id] && frame->address >= host->start &&
		    !vec__push(&aligner->sites,
			       (struct call_instruction){ host->dso, id, host->start,
							  frame->address }))
			return false;
		seen[id] = true;
		if (!frame->inline_depth)
			break;
	}
	return true;
}

static bool find_sites(struct call_aligner *aligner)
{
	const struct profile *profile = aligner->profile;
	g_autofree bool *seen = g_try_new0(bool, profile->frames.nr);

	if (!seen)
		return false;
	vec__for_each(stack, &profile->stacks)
		if (stack->parent && !profile->frames.at[stack->frame].inline_depth &&
		    !add_call(aligner, stack->parent, seen))
			return false;
	vec__sort(&aligner->sites, compare_sites, NULL);
	return true;
}

static void visit_instruction(const struct instruction *instruction, void *context)
{
	struct call_aligner *aligner = context;
	u64 end = instruction->address + instruction->size;

	if (instruction->kind == INSTRUCTION_CALL && end == aligner->site->address + 1)
		aligner->addresses[aligner->site->frame] = instruction->address;
}

/*
 * Tells whether a direct call ends at @address. Most calls are direct, and a target inside the
 * object is enough evidence, which saves a disassembly.
 */
static bool ends_direct_call(const struct image *image, u64 address)
{
	struct bytes code = image__bytes_at(image, address + 1 - X86_CALL_SIZE);
	u32 distance;

	if (image->machine != EM_X86_64 || code.size < X86_CALL_SIZE || code.data[0] != X86_CALL)
		return false;
	memcpy(&distance, code.data + 1, sizeof(distance));
	return image__bytes_at(image, address + 1 + (s32)GUINT32_FROM_LE(distance)).size;
}

/*
 * Finds the start of each call by disassembling from the function's start, or from the end of the
 * last call that was found.
 */
static void align_object(struct call_aligner *aligner, const struct image *image,
			 const struct call_instruction *site, const struct call_instruction *end)
{
	AUTO(disassembler) *disassembler = NULL;

	for (u64 function = 0, known = 0; site < end; site++) {
		struct bytes code;

		if (site->function != function)
			known = function = site->function;
		if (site->address < known) {
			aligner->addresses[site->frame] = aligner->addresses[site[-1].frame];
		} else if (ends_direct_call(image, site->address)) {
			aligner->addresses[site->frame] = site->address + 1 - X86_CALL_SIZE;
			known = site->address + 1;
		} else if (disassembler ||
			   (disassembler = disassembler__new(image->machine, NULL))) {
			code = image__bytes_at(image, known);
			code.size = MIN(code.size, site->address + 1 - known);
			aligner->site = site;
			disassembler__run(disassembler, code, known, visit_instruction, aligner);
			if (aligner->addresses[site->frame] != site->address)
				known = site->address + 1;
		}
	}
}

static const struct image *find_image(const struct profile *profile, u32 id,
				      const struct read_options *read)
{
	struct object_options options = read_options__for_objects(read);
	const struct dso *dso = &profile->dsos.at[id];
	struct object *object;

	if (dso->kernel || *dso->path != '/')
		return NULL;
	object = profile__object(profile, id, &options);
	return object ? object__image(object) : NULL;
}

static void align_sites(struct call_aligner *aligner, const struct read_options *read)
{
	const struct call_instruction *sites = aligner->sites.at;

	for (u32 start = 0, end = 0; start < aligner->sites.nr; start = end) {
		const struct image *image = find_image(aligner->profile, sites[start].dso, read);

		while (end < aligner->sites.nr && sites[end].dso == sites[start].dso)
			end++;
		if (image)
			align_object(aligner, image, sites + start, sites + end);
	}
}

u64 *call_sites__align(const struct profile *profile, const struct read_options *read)
{
	g_autofree u64 *addresses = g_try_new(u64, profile->frames.nr);
	struct call_aligner aligner = { profile, addresses };
	bool ok = addresses && find_sites(&aligner);

	for (u32 id = 0; ok && id < profile->frames.nr; id++)
		addresses[id] = profile->frames.at[id].address;
	if (ok)
		align_sites(&aligner, read);
	vec__release(&aligner.sites);
	return ok ? g_steal_pointer(&addresses) : NULL;
}
