// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/dwarf.h"

#include <dwarf.h>

#include "util/base/ranges.h"
#include "util/object/companions.h"
#include "util/symbol/aranges.h"
#include "util/symbol/dwarf-ranges.h"
#include "util/symbol/module.h"
#include "util/symbol/names.h"

/* Entries that are nested more deeply than this are ignored. */
#define MAX_DIE_DEPTH 256

/* A scope is a compilation unit, a function or an inlined call. */
struct dwarf_scope {
	Dwarf_Die die;
	/* The split unit that holds the scope or, for a skeleton unit, its contents. Or NULL. */
	const struct split_unit *split;
	/*
	 * The functions of a unit, or the calls that are inlined directly into this scope. Each
	 * item is an index into debug_info.scopes.
	 */
	range_index inner;
	enum {
		NOT_INDEXED,
		INDEXED,
		INDEXED_WITH_NESTED
	} state;
	/* These describe the function and, if it is inlined, the call. They are filled on need. */
	const char *name;
	const char *decl_file;
	const char *call_file;
	u32 decl_line;
	u32 call_line;
};

struct known_path {
	/* This is the path that libdw gave. */
	const char *given;

	const char *full;
};

struct debug_info {
	struct object *object;
	const struct object_options *options;
	struct string_pool *strings;
	struct dwarf_handle handle;
	struct dwarf_handle supplement;
	struct split_units split_units;
	/* Addresses below this are ignored, because linkers put discarded code at or near 0. */
	u64 lowest_code;
	/* For a kernel module, this is the image that @handle reads. */
	struct image *relocated;
	/* Each item is an index into @scopes, whose first @nr_units entries are the units. */
	range_index units;
	u32 nr_units;
	VEC(struct dwarf_scope *) scopes;
	INTERN(struct known_path) paths;
	struct arena arena;
};

/* A scope is made when the first of its ranges turns out to be valid. */
struct new_scope {
	struct debug_info *info;
	range_index *index;
	Dwarf_Die *die;
	const struct split_unit *split;
	bool made;
};

static void add_range(u64 start, u64 end, void *context)
{
	struct new_scope *scope = context;
	struct debug_info *info = scope->info;

	if (start < info->lowest_code || start >= end)
		return;
	if (!scope->made) {
		struct dwarf_scope *made = arena__alloc(&info->arena, sizeof(*made));

		if (!made || !vec__push(&info->scopes, made)) {
			names__warn_of_memory(info->object);
			return;
		}
		made->die = *scope->die;
		made->split = scope->split;
		scope->made = true;
	}
	if (!range_index__add(scope->index, start, end, info->scopes.nr - 1))
		names__warn_of_memory(info->object);
}

/* clang and rustc do not write .debug_aranges, so a unit that it lacks is asked for its ranges. */
static void add_unit(struct debug_info *info, struct cursor *aranges, Dwarf_Die *die)
{
	struct cursor ranges =
		aranges__of_unit(aranges, dwarf_dieoffset(die) - dwarf_cuoffset(die));
	struct new_scope scope = { info, &info->units, die };
	u64 start, end;

	while (aranges__next(&ranges, &start, &end))
		add_range(start, end, &scope);
	if (!scope.made)
		die__for_each_range(die, NULL, add_range, &scope);
}

static void seal(const struct debug_info *info, range_index *index)
{
	if (!range_index__sort(index))
		names__warn_of_memory(info->object);
	range_index__seal(index);
}

static u64 lowest_code_address(const struct image *image)
{
	u64 lowest = UINT64_MAX;

	for (u32 i = 0; i < image->nr_sections; i++)
		if (image->sections[i].flags & SHF_EXECINSTR)
			lowest = MIN(lowest, image->sections[i].address);
	return lowest;
}

static void index_units(struct debug_info *info, const struct image *image)
{
	struct bytes section = image__section_bytes(image, image__section(image, ".debug_aranges"));
	struct cursor aranges = cursor__make(section.data, section.size, image->swap);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(info->handle.dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (die.addr)
			add_unit(info, &aranges, &die);
	info->nr_units = info->scopes.nr;
	seal(info, &info->units);
}

static void attach_supplement(struct debug_info *info, const struct image *image)
{
	const struct image *supplement = object__dwarf_supplement(info->object);

	if (supplement && dwarf_handle__open(&info->supplement, supplement))
		dwarf_setalt(info->handle.dwarf, info->supplement.dwarf);
	else if (image__section(image, ".gnu_debugaltlink"))
		diag__warn(
			info->options->diag,
			"%s: the file that dwz made is missing, so some inlined functions are not shown: install the whole debug package",
			info->object->path);
}

struct debug_info *debug_info__open(struct object *object, const struct object_options *options,
				    struct string_pool *strings)
{
	const struct image *image = object__dwarf_image(object);
	struct debug_info *info;

	if (!image)
		return NULL;
	info = g_new0(struct debug_info, 1);
	*info = (struct debug_info){ object, options, strings,
				     .split_units = { object, &info->handle } };
	if (image->type == ET_REL &&
	    !(image = info->relocated = module__relocate(object, image, &info->arena))) {
		debug_info__free(info);
		return NULL;
	}
	info->lowest_code = lowest_code_address(image);
	if (!dwarf_handle__open(&info->handle, image)) {
		diag__warn(options->diag, "%s: its DWARF cannot be read: %s", image->path,
			   dwarf_errmsg(-1));
		debug_info__free(info);
		return NULL;
	}
	attach_supplement(info, image);
	index_units(info, image);
	return info;
}

void debug_info__free(struct debug_info *info)
{
	if (!info)
		return;
	vec__for_each(scope, &info->scopes)
		vec__release(&(*scope)->inner);
	vec__release(&info->scopes);
	vec__release(&info->units);
	intern__release(&info->paths);
	arena__release(&info->arena);
	split_units__release(&info->split_units);
	dwarf_handle__release(&info->handle);
	dwarf_handle__release(&info->supplement);
	image__free(info->relocated);
	g_free(info);
}

struct scope_search {
	struct debug_info *info;
	range_index *index;
	const struct split_unit *split;
	int wanted_tag;
	/* Also look inside types and functions. */
	bool nested;
};

static void collect_scopes(const struct scope_search *search, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == search->wanted_tag)
			die__for_each_range(&die, search->split, add_range,
					    &(struct new_scope){ search->info, search->index, &die,
								 search->split });
		if (search->nested || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		    tag == DW_TAG_catch_block)
			collect_scopes(search, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static struct dwarf_scope *inner_scope(const struct debug_info *info,
				       const struct dwarf_scope *scope, u64 address)
{
	const struct indexed_range *range = range_index__innermost(&scope->inner, address);

	return range ? info->scopes.at[range->item] : NULL;
}

static void open_split_unit(struct debug_info *info, struct dwarf_scope *unit)
{
	unit->split = split_units__open(&info->split_units, &unit->die);
	if (!unit->split)
		diag__warn(
			info->options->diag,
			"%s: .dwo files are missing or of another build, so some inlined functions are not shown: restore those of the recorded build",
			info->object->path);
}

static void index_functions(struct debug_info *info, struct dwarf_scope *unit, bool nested)
{
	Dwarf_Die root;

	if (unit->state == NOT_INDEXED && dwarf_unit__is_skeleton(&unit->die))
		open_split_unit(info, unit);
	root = unit->split ? unit->split->root : unit->die;
	unit->state = nested ? INDEXED_WITH_NESTED : INDEXED;
	unit->inner.nr = 0;
	collect_scopes(&(struct scope_search){ info, &unit->inner, unit->split, DW_TAG_subprogram,
					       nested },
		       &root, 0);
	seal(info, &unit->inner);
}

/*
 * Most of a unit's entries are inside types and functions, where few functions are defined. So
 * those are searched only if the address is not found elsewhere.
 */
static struct dwarf_scope *function_at(struct debug_info *info, struct dwarf_scope *unit,
				       u64 address)
{
	if (unit->state == NOT_INDEXED)
		index_functions(info, unit, false);
	if (unit->state == INDEXED && !inner_scope(info, unit, address))
		index_functions(info, unit, true);
	return inner_scope(info, unit, address);
}

static struct dwarf_scope *call_at(struct debug_info *info, struct dwarf_scope *scope, u64 address)
{
	if (scope->state == NOT_INDEXED) {
		collect_scopes(&(struct scope_search){ info, &scope->inner, scope->split,
						       DW_TAG_inlined_subroutine },
			       &scope->die, 0);
		seal(info, &scope->inner);
		scope->state = INDEXED;
	}
	return inner_scope(info, scope, address);
}

static bool note_first(const struct indexed_range *range, void *context)
{
	u32 *first = context;

	*first = MIN(*first, range->item);
	return false;
}

/*
 * The linker keeps only the first copy of an inline function, but every unit that had a copy lists
 * its address. So the first unit is the right one.
 */
static struct dwarf_scope *unit_at(const struct debug_info *info, u64 address)
{
	u32 first = NO_ID;

	range_index__search(&info->units, address, note_first, &first);
	return first == NO_ID ? NULL : info->scopes.at[first];
}

static const char *full_path(struct debug_info *info, struct dwarf_scope *unit, const char *given)
{
	u32 index = given ? intern_by(&info->paths, full, &(struct known_path){ given }) : NO_ID;
	g_autofree char *joined = NULL;
	const char *directory;

	if (index == NO_ID)
		return "";
	if (info->paths.at[index].full)
		return info->paths.at[index].full;
	directory = die__string(&unit->die, DW_AT_comp_dir);
	/* libdw has already added a relative directory to the files that are directly in it. */
	if (directory && !g_path_is_absolute(given) && !g_str_has_prefix(given, directory))
		joined = g_build_filename(directory, given, NULL);
	given = joined ?: given;
	info->paths.at[index].full = string_pool__add(info->strings, given, strlen(given)) ?: "";
	return info->paths.at[index].full;
}

/*
 * A file number belongs to the unit that holds the attribute. After LTO or dwz, that may not be
 * @unit.
 */
static const char *file_of(struct debug_info *info, struct dwarf_scope *unit,
			   Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word number;
	Dwarf_Die holder;

	if (dwarf_formudata(attribute, &number) ||
	    dwarf_cu_info(attribute->cu, &version, NULL, &holder, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5) ||
	    dwarf_getsrcfiles(unit->split ? &unit->die : &holder, &files, NULL))
		return "";
	return full_path(info, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static u32 number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) ? 0 : number;
}

static void find_positions(struct debug_info *info, struct dwarf_scope *unit,
			   struct dwarf_scope *scope)
{
	Dwarf_Die *die = &scope->die;
	Dwarf_Attribute attribute;

	if (scope->decl_file)
		return;
	scope->decl_file =
		file_of(info, unit, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute));
	scope->decl_line = number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
	scope->call_file = file_of(info, unit, dwarf_attr(die, DW_AT_call_file, &attribute));
	scope->call_line = number_of(dwarf_attr(die, DW_AT_call_line, &attribute));
}

static const char *name_of(struct dwarf_scope *scope)
{
	if (!scope->name)
		scope->name = die__string(&scope->die, DW_AT_linkage_name)		?:
				      die__string(&scope->die, DW_AT_MIPS_linkage_name) ?:
				      die__string(&scope->die, DW_AT_name)		?:
											  "";
	return scope->name;
}

/* Finds the function at @address and the calls that are inlined there, outermost first. */
static u32 find_scopes(struct debug_info *info, struct dwarf_scope *unit, u64 address, bool inlines,
		       struct dwarf_scope **scopes)
{
	struct dwarf_scope *scope = function_at(info, unit, address);
	u32 count = 0;

	while (scope && count < MAX_INLINE_DEPTH && (!count || *name_of(scope))) {
		scopes[count++] = scope;
		scope = inlines ? call_at(info, scope, address) : NULL;
	}
	return count;
}

static void read_line(struct debug_info *info, struct dwarf_scope *unit, Dwarf_Line *row,
		      const char **file, u32 *line)
{
	int number;

	if (dwarf_lineno(row, &number))
		return;
	*file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL));
	*line = number;
}

static void place_frames(struct debug_info *info, struct dwarf_scope *unit,
			 struct dwarf_scope **scopes, u32 count, struct source_frame *frames)
{
	for (u32 i = 0; i < count; i++) {
		struct dwarf_scope *scope = scopes[count - 1 - i];

		find_positions(info, unit, scope);
		frames[i].decl_file = scope->decl_file;
		frames[i].decl_line = scope->decl_line;
		if (i + 1 < count) {
			frames[i + 1].file = scope->call_file;
			frames[i + 1].line = scope->call_line;
		}
	}
}

u32 debug_info__frames(struct debug_info *info, u64 address, unsigned int detail,
		       struct source_frame *frames)
{
	struct dwarf_scope *scopes[MAX_INLINE_DEPTH], *unit = unit_at(info, address);
	u32 count = unit ? find_scopes(info, unit, address, detail & SOURCE_INLINES, scopes) : 0;

	for (u32 i = 0; i < MAX(count, 1); i++)
		frames[i] = (struct source_frame){
			.name = i + 1 < count ? name_of(scopes[count - 1 - i]) : "",
			.file = "",
			.decl_file = "",
		};
	if (unit && (detail & SOURCE_LINES)) {
		read_line(info, unit, dwarf_getsrc_die(&unit->die, address), &frames->file,
			  &frames->line);
		place_frames(info, unit, scopes, count, frames);
	}
	return MAX(count, 1);
}

static void visit_lines(struct debug_info *info, struct dwarf_scope *unit,
			void (*visit)(const struct line_range *range, void *context), void *context)
{
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(&unit->die, &rows, &count))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		struct line_range range = { .file = "" };
		bool ends_sequence;

		if (dwarf_lineendsequence(row, &ends_sequence) || ends_sequence ||
		    dwarf_lineaddr(row, &range.start) ||
		    dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &range.end) ||
		    dwarf_linebeginstatement(row, &range.statement) ||
		    unit_at(info, range.start) != unit)
			continue;
		read_line(info, unit, row, &range.file, &range.line);
		visit(&range, context);
	}
}

void debug_info__for_each_line(struct debug_info *info,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context)
{
	for (u32 i = 0; i < info->nr_units; i++)
		visit_lines(info, info->scopes.at[i], visit, context);
}
