// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/dwarf-split.h"

#include <dwarf.h>

#include "util/object/companions.h"
#include "util/symbol/dwarf-package.h"

/* DWARF 5 has taken over GNU's attributes for split units under other numbers. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned int name, unsigned int gnu_name,
			       Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, gnu_name, attribute);
}

static const char *dwo_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(either(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
}

bool dwarf_unit__is_skeleton(Dwarf_Die *unit)
{
	return dwo_name(unit);
}

static u64 unit_id(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	u64 id = 0;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_GNU_dwo_id, &attribute), &id))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static struct dwo_reference reference_of(Dwarf_Die *skeleton)
{
	return (struct dwo_reference){ unit_id(skeleton),
				       die__string(skeleton, DW_AT_comp_dir) ?: "",
				       dwo_name(skeleton) };
}

/* The part of @section from the offset that @base gives, which may be NULL. */
static struct bytes from_base(struct bytes section, Dwarf_Attribute *base)
{
	Dwarf_Word offset = 0;

	if ((base && dwarf_formudata(base, &offset)) || offset >= section.size)
		return (struct bytes){};
	return (struct bytes){ section.data + offset, section.size - offset };
}

static void borrow_from_skeleton(const struct split_units *units, Dwarf_Die *skeleton,
				 struct dwarf_sections *sections)
{
	const struct bytes *program = units->skeletons->sections.at;
	Dwarf_Attribute base;

	sections->at[DEBUG_ADDR] = from_base(
		program[DEBUG_ADDR], either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &base));
	sections->at[DEBUG_RANGES] = from_base(program[DEBUG_RANGES],
					       dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &base));
}

/* Opens @sections, and looks in them for the unit that @skeleton stands for. */
static bool find_unit(const struct split_units *units, Dwarf_Die *skeleton,
		      const struct image *file, struct dwarf_sections sections,
		      struct split_unit *unit)
{
	Dwarf_CU *next = NULL;
	Dwarf_Half version;

	borrow_from_skeleton(units, skeleton, &sections);
	if (dwarf_handle__open_sections(&unit->handle, file, &sections)) {
		while (!dwarf_get_units(unit->handle.dwarf, next, &next, &version, NULL,
					&unit->root, NULL)) {
			if (!unit->root.addr || unit_id(&unit->root) != unit_id(skeleton))
				continue;
			unit->ranges = sections.at[version < 5 ? DEBUG_RANGES : DEBUG_RNGLISTS];
			dwarf_lowpc(skeleton, &unit->base_address);
			return true;
		}
	}
	dwarf_handle__release(&unit->handle);
	return false;
}

/* Only the ids of its units tell whether a package is of this build, so all are kept. */
static bool find_in_packages(struct split_units *units, Dwarf_Die *skeleton,
			     struct split_unit *unit)
{
	struct image *found;

	while (vec__reserve(&units->packages, units->packages.nr + 1) &&
	       (found = object__next_split_file(units->object, NULL, &units->package_position)))
		units->packages.at[units->packages.nr++] = found;
	vec__for_each(package, &units->packages) {
		struct dwarf_sections sections = dwarf_sections__of(*package, ".dwo");

		if (dwarf_package__select(*package, unit_id(skeleton), &sections) &&
		    find_unit(units, skeleton, *package, sections, unit)) {
			unit->package = *package;
			return true;
		}
	}
	return false;
}

/* With -fdebug-types-section, each type has a section of the same name as the unit's. */
static bool find_in_file(const struct split_units *units, Dwarf_Die *skeleton,
			 struct split_unit *unit)
{
	const struct image *file = unit->file;
	struct dwarf_sections sections = dwarf_sections__of(file, ".dwo");

	for (u32 i = file->nr_sections; i--;) {
		if (strcmp(file->sections[i].name, ".debug_info.dwo"))
			continue;
		sections.at[DEBUG_INFO] = image__section_bytes(file, &file->sections[i]);
		if (find_unit(units, skeleton, file, sections, unit))
			return true;
	}
	return false;
}

static bool open_unit(struct split_units *units, Dwarf_Die *skeleton, struct split_unit *unit)
{
	struct dwo_reference dwo = reference_of(skeleton);
	u32 position = 0;

	if (find_in_packages(units, skeleton, unit))
		return true;
	while ((unit->file = object__next_split_file(units->object, &dwo, &position))) {
		if (find_in_file(units, skeleton, unit))
			return true;
		g_clear_pointer(&unit->file, image__free);
	}
	return false;
}

static void close_unit(struct split_unit *unit)
{
	dwarf_handle__release(&unit->handle);
	g_clear_pointer(&unit->file, image__free);
}

const struct split_unit *split_units__open(struct split_units *units, Dwarf_Die *skeleton)
{
	g_autofree struct split_unit *unit = g_new0(struct split_unit, 1);

	if (!vec__reserve(&units->open, units->open.nr + 1) || !open_unit(units, skeleton, unit))
		return NULL;
	return units->open.at[units->open.nr++] = g_steal_pointer(&unit);
}

void split_units__release(struct split_units *units)
{
	vec__for_each(unit, &units->open) {
		close_unit(*unit);
		g_free(*unit);
	}
	vec__release(&units->open);
	vec__for_each(package, &units->packages)
		image__free(*package);
	vec__release(&units->packages);
}

static bool archive_unit(struct split_units *units, Dwarf_Die *skeleton, FILE *archive,
			 struct string_pool *written)
{
	struct dwo_reference dwo = reference_of(skeleton);
	struct split_unit unit = {};

	if (!open_unit(units, skeleton, &unit))
		return false;
	object__archive_split_file(units->object, unit.file ? &dwo : NULL,
				   unit.file ?: unit.package, archive, written);
	close_unit(&unit);
	return true;
}

u32 split_dwarf__write_to_archive(struct object *object, FILE *archive, struct string_pool *written)
{
	const struct image *image = object->kernel ? NULL : object__dwarf_image(object);
	struct dwarf_handle skeletons = {};
	struct split_units units = { object, &skeletons };
	Dwarf_CU *next = NULL;
	Dwarf_Die die;
	u32 missing = 0;

	/* All addresses of a split unit are in this section. Without it, inflate nothing. */
	if (image && image__section(image, ".debug_addr") && dwarf_handle__open(&skeletons, image))
		while (!dwarf_get_units(skeletons.dwarf, next, &next, NULL, NULL, &die, NULL))
			missing += die.addr && dwarf_unit__is_skeleton(&die) &&
				   !archive_unit(&units, &die, archive, written);
	split_units__release(&units);
	dwarf_handle__release(&skeletons);
	return missing;
}
