// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/spec.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "util/event/names.h"
#include "util/event/pmu.h"
#include "util/perfdata/recording.h"
#include "util/tracepoint/tracefs.h"

#define MODIFIERS "ukhGHIpPSDeW"

/* The parts of HEAD[/TERMS/][:MODIFIERS]. All strings except @whole point into @copy. */
struct event_text {
	const char *whole;
	char *copy;
	const char *head;
	/* NULL if the text has no slashes. */
	const char *terms;
	const char *modifiers;
};

/* Splits at the commas that are outside braces, /terms/ and quotes. */
static char **split_list(const char *text)
{
	g_autoptr(GStrvBuilder) items = g_strv_builder_new();
	bool in_terms = false, in_quotes = false, in_group = false, is_breakpoint = false;
	const char *start = text;

	for (const char *at = text;; at++) {
		if (!*at || (*at == ',' && !in_terms && !in_quotes && !in_group)) {
			g_autofree char *item = g_strndup(start, at - start);

			g_strv_builder_add(items, g_strstrip(item));
			if (!*at)
				return g_strv_builder_end(items);
			start = at + 1;
		}
		in_quotes ^= *at == '\'';
		if (in_quotes)
			continue;
		/* The slash in mem:ADDRESS/LENGTH does not begin a list of terms. */
		is_breakpoint = *at != ',' && (is_breakpoint || g_str_has_prefix(at, "mem:"));
		in_terms ^= *at == '/' && !is_breakpoint;
		in_group = *at == '{' || (in_group && *at != '}');
	}
}

static bool parse_number(const char *term, const char *text, u64 max, u64 *number, GError **err)
{
	bool hex = g_str_has_prefix(text, "0x");

	if (g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, max, number, NULL))
		return true;
	return fail(err, "%s takes a number up to %" PRIu64 ", not '%s'", term, max, text);
}

static bool set_call_graph(struct event_spec *spec, const char *mode, GError **err)
{
	static const char *const modes[] = { "sframe", "dwarf", "fp", "lbr", "no" };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(mode, modes[i])) {
			spec->call_graph = modes[i];
			return true;
		}
	}
	return fail(err, "call-graph is sframe, dwarf, fp, lbr or no, not '%s'", mode);
}

static bool set_name(struct event_spec *spec, const char *name, GError **err)
{
	size_t length = strlen(name);
	bool quoted = length > 1 && name[0] == '\'' && name[length - 1] == '\'';

	g_free(spec->name);
	spec->name = g_strndup(name + quoted, length - 2 * quoted);
	return *spec->name || fail(err, "the name is empty");
}

static bool set_number(struct event_spec *spec, const char *pmu, const char *term, const char *text,
		       GError **err)
{
	bool is_small = !strcmp(term, "max-stack") || !strcmp(term, "stack-size");
	u64 value;

	if (!parse_number(term, text, is_small ? UINT16_MAX : UINT64_MAX, &value, err))
		return false;
	if (!strcmp(term, "period") || !strcmp(term, "freq")) {
		spec->attr.freq = *term == 'f';
		spec->attr.sample_period = value;
		return value || fail(err, "%s cannot be 0", term);
	}
	if (!strcmp(term, "config"))
		spec->attr.config = value;
	else if (!strcmp(term, "config1"))
		spec->attr.config1 = value;
	else if (!strcmp(term, "config2"))
		spec->attr.config2 = value;
	else if (!strcmp(term, "max-stack"))
		spec->attr.sample_max_stack = value;
	else if (!strcmp(term, "stack-size"))
		spec->stack_size = value;
	else if (!strcmp(term, "inherit") || !strcmp(term, "no-inherit"))
		spec->no_inherit = (*term == 'n') == !!value;
	else if (pmu)
		return pmu__set_term(pmu, term, value, &spec->attr, err);
	else
		return fail(err, "the term '%s' is not supported; see perf-sf-list(1)", term);
	return true;
}

static bool apply_terms(struct event_spec *spec, const char *pmu, const char *terms, bool in_alias,
			GError **err);

/*
 * A word without a value is an alias, a generic event or a raw code. Any other is a term set to 1.
 */
static bool apply_word(struct event_spec *spec, const char *pmu, const char *word, GError **err)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);
	g_autofree char *alias = pmu__read(pmu, "events", word) ?: pmu__read(pmu, "events", lower);
	g_autofree char *format = pmu__read(pmu, "format", word);
	struct perf_event_attr generic = {};

	if (alias)
		return apply_terms(spec, pmu, alias, true, err);
	if (format || !generic_event__parse(word, &generic) || generic.type == PERF_TYPE_SOFTWARE)
		return set_number(spec, pmu, word, "1", err);
	spec->attr.config = generic.config;
	if (generic.type == PERF_TYPE_RAW)
		return true;
	if (strcmp(pmu, "cpu"))
		spec->attr.config |= (u64)spec->attr.type << PERF_PMU_TYPE_SHIFT;
	spec->attr.type = generic.type;
	return true;
}

static bool apply_term(struct event_spec *spec, const char *pmu, char *term, bool in_alias,
		       GError **err)
{
	char *value = strchr(term, '=');

	if (!value)
		return pmu && !in_alias ? apply_word(spec, pmu, term, err) :
					  set_number(spec, pmu, term, "1", err);
	*value++ = 0;
	g_strstrip(term);
	g_strstrip(value);
	if (!strcmp(term, "name"))
		return set_name(spec, value, err);
	if (!strcmp(term, "call-graph"))
		return set_call_graph(spec, value, err);
	/* In an alias, "?" marks a term that the user must set. */
	if (in_alias && !strcmp(value, "?"))
		return true;
	return set_number(spec, pmu, term, value, err);
}

static bool apply_terms(struct event_spec *spec, const char *pmu, const char *terms, bool in_alias,
			GError **err)
{
	g_auto(GStrv) list = terms && *terms ? split_list(terms) : NULL;

	for (char **term = list; term && *term; term++)
		if (!apply_term(spec, pmu, *term, in_alias, err))
			return false;
	return true;
}

static void apply_levels(struct event_spec *spec, const char *modifiers)
{
	struct perf_event_attr *attr = &spec->attr;

	if (!strpbrk(modifiers, "ukh"))
		return;
	if (!spec->levels_given)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
	spec->levels_given = true;
	attr->exclude_user &= !strchr(modifiers, 'u');
	attr->exclude_kernel &= !strchr(modifiers, 'k');
	attr->exclude_hv &= !strchr(modifiers, 'h');
}

static bool apply_modifiers(struct event_spec *spec, const char *modifiers, bool leads,
			    GError **err)
{
	struct perf_event_attr *attr = &spec->attr;
	unsigned int precise = attr->precise_ip;

	for (const char *at = modifiers; *at; at++) {
		if (!strchr(MODIFIERS, *at))
			return fail(err, "'%c' is not one of the modifiers " MODIFIERS, *at);
		precise += *at == 'p';
	}
	if (precise > 3)
		return fail(err, "the modifier p may be given three times at most");
	attr->precise_ip = precise;
	apply_levels(spec, modifiers);
	if (strpbrk(modifiers, "GH")) {
		spec->guests_given = true;
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle |= !!strchr(modifiers, 'I');
	attr->pinned |= leads && strchr(modifiers, 'D');
	attr->exclusive |= leads && strchr(modifiers, 'e');
	spec->precise_max |= !!strchr(modifiers, 'P');
	spec->sample_read |= !!strchr(modifiers, 'S');
	spec->weak_group |= !!strchr(modifiers, 'W');
	return true;
}

/* Adds an event with the type and the configs of @attr. @pmu may be NULL. */
static bool add_event(struct event_specs *specs, const struct event_text *text, const char *name,
		      const char *pmu, struct perf_event_attr attr, GError **err)
{
	u32 index = specs->events.nr;
	struct event_spec *spec;

	attr.size = sizeof(attr);
	/* Precise sampling needs this bit, but some PMUs outside the CPU refuse it. */
	attr.exclude_guest = !pmu || strpbrk(text->modifiers, "pP") || pmu__is_core(pmu);
	if (index == MAX_EVENTS)
		return fail(err, "more than %d events", MAX_EVENTS);
	if (!vec__push(&specs->events, (struct event_spec){ .attr = attr, .leader = index }))
		return fail_memory(err);
	spec = &specs->events.at[index];
	spec->name = g_strdup(name);
	spec->pmu = g_strdup(pmu);
	spec->origin = specs->nr_origins++;
	if (pmu)
		spec->cpus = pmu__read(pmu, NULL, "cpumask") ?: pmu__read(pmu, NULL, "cpus");
	return apply_terms(spec, pmu, text->terms, false, err) &&
	       apply_modifiers(spec, text->modifiers, true, err);
}

/* Adds HEAD/TERMS/ for @pmu alone, with the PMU in the event's name. */
static bool add_on_pmu(struct event_specs *specs, const struct event_text *text, const char *pmu,
		       const char *name, GError **err)
{
	bool has_terms = text->terms && *text->terms;
	g_autofree char *terms = g_strjoin(",", text->head, has_terms ? text->terms : NULL, NULL);
	g_autofree char *full_name = g_strdup_printf("%s/%s/%s", pmu, terms, text->modifiers);
	struct event_text on_pmu = { .terms = terms, .modifiers = text->modifiers };
	struct perf_event_attr attr = {};

	pmu__type(pmu, &attr.type);
	return add_event(specs, &on_pmu, name ?: full_name, pmu, attr, err);
}

/* Adds the event once for each kind of core. An alias is added only where it exists. */
static bool add_on_cores(struct event_specs *specs, const struct event_text *text, char **cores,
			 bool is_alias, GError **err)
{
	u32 origin = specs->nr_origins;

	for (; *cores; cores++) {
		g_autofree char *alias = pmu__read(*cores, "events", text->head);

		if (is_alias && !alias)
			continue;
		if (!add_on_pmu(specs, text, *cores, NULL, err))
			return false;
		specs->events.at[specs->events.nr - 1].origin = origin;
	}
	return true;
}

static bool add_generic(struct event_specs *specs, const struct event_text *text,
			struct perf_event_attr attr, GError **err)
{
	g_auto(GStrv) cores = attr.type == PERF_TYPE_SOFTWARE ? NULL : pmu__hybrid_names();

	if (cores && *cores)
		return add_on_cores(specs, text, cores, false, err);
	return add_event(specs, text, text->whole, NULL, attr, err);
}

/* As in perf, "imc" also means imc_0 and uncore_imc_1. */
static bool pmu_matches(const char *pattern, const char *pmu)
{
	g_autofree char *numbered = g_strconcat(pattern, "_[0-9]*", NULL);

	if (!fnmatch(pattern, pmu, 0) || !fnmatch(numbered, pmu, 0))
		return true;
	return g_str_has_prefix(pmu, "uncore_") && pmu_matches(pattern, pmu + strlen("uncore_"));
}

/* Adds PMU/TERMS/, or an alias that is given without its PMU. */
static bool add_from_sysfs(struct event_specs *specs, const struct event_text *text, GError **err)
{
	g_auto(GStrv) pmus = pmu__names();
	g_auto(GStrv) cores = pmu__hybrid_names();
	u32 before = specs->events.nr;

	if (!add_on_cores(specs, text, cores, true, err))
		return false;
	for (char **pmu = pmus; *pmu; pmu++) {
		g_autofree char *alias = pmu__read(*pmu, "events", text->head);
		struct perf_event_attr attr = {};

		if (text->terms && pmu_matches(text->head, *pmu) && pmu__type(*pmu, &attr.type)) {
			if (!add_event(specs, text, text->whole, *pmu, attr, err))
				return false;
		} else if (alias && !g_strv_contains((const char *const *)cores, *pmu) &&
			   !add_on_pmu(specs, text, *pmu, text->whole, err)) {
			return false;
		}
	}
	return specs->events.nr > before || fail(err, "no such event; perf-sf list shows them");
}

static bool add_tracepoints(struct event_specs *specs, const struct event_text *text, GError **err)
{
	g_auto(GStrv) names = tracefs__match(text->head, err);
	bool is_pattern = strpbrk(text->head, "*?[");

	if (!names)
		return false;
	if (!*names)
		return fail(err, "no such tracepoint; perf-sf list tracepoint shows them");
	for (char **name = names; *name; name++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
		g_autoptr(GError) problem = NULL;
		u64 id;

		if (!tracefs__id(*name, &id, &problem)) {
			/* Some of ftrace's own events have no id, and cannot be opened. */
			if (is_pattern && g_error_matches(problem, SYSTEM_ERROR, ENOENT))
				continue;
			g_propagate_error(err, g_steal_pointer(&problem));
			return false;
		}
		attr.config = id;
		if (!add_event(specs, text, *name, NULL, attr, err))
			return false;
	}
	return true;
}

/* Adds an event of the form mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]. */
static bool add_breakpoint(struct event_specs *specs, const char *whole, GError **err)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^mem:([^/:]+)(?:/([^:]+))?(?::([rwx]+))?(?::(.+))?()$", whole, 0, 0);
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT };
	u64 address, length = 0;

	if (g_strv_length(parts) < 5)
		return fail(err, "a breakpoint is mem:ADDRESS[/LENGTH][:rwx][:MODIFIERS]");
	if (!parse_number("the address", parts[1], UINT64_MAX, &address, err) ||
	    (*parts[2] && !parse_number("the length", parts[2], 8, &length, err)))
		return false;
	for (const char *access = *parts[3] ? parts[3] : "rw"; *access; access++)
		attr.bp_type |= *access == 'r' ? HW_BREAKPOINT_R :
				*access == 'w' ? HW_BREAKPOINT_W :
						 HW_BREAKPOINT_X;
	attr.bp_addr = address;
	attr.bp_len = length ?: attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : 4;
	attr.sample_period = 1;
	return add_event(specs, &(struct event_text){ .modifiers = parts[4] }, whole, NULL, attr,
			 err);
}

/* Whether NAME:WORD is a generic event with a wrong modifier, and not a tracepoint. */
static bool names_generic_event(const char *head, const char *colon)
{
	g_autofree char *name = g_strndup(head, colon - head);
	struct perf_event_attr attr;

	return generic_event__parse(name, &attr);
}

static bool split_event(struct event_text *text, GError **err)
{
	char *open = strchr(text->copy, '/'), *close = strrchr(text->copy, '/');
	char *colon = strrchr(text->copy, ':');

	text->head = text->copy;
	text->modifiers = "";
	if (open) {
		if (open == close)
			return fail(err, "the terms lack their closing /");
		*open = *close = 0;
		text->terms = open + 1;
		text->modifiers = close + 1 + (close[1] == ':');
	} else if (colon &&
		   (colon != strchr(text->copy, ':') || !colon[1 + strspn(colon + 1, MODIFIERS)] ||
		    names_generic_event(text->head, colon))) {
		*colon = 0;
		text->modifiers = colon + 1;
	}
	return *text->head || fail(err, "the name is missing");
}

static bool add_named(struct event_specs *specs, const char *whole, GError **err)
{
	g_autofree char *copy = g_strdup(whole);
	struct event_text text = { .whole = whole, .copy = copy };
	struct perf_event_attr attr = {};

	if (g_str_has_prefix(whole, "mem:"))
		return add_breakpoint(specs, whole, err);
	if (!split_event(&text, err))
		return false;
	if (strchr(text.head, ':'))
		return add_tracepoints(specs, &text, err);
	if (generic_event__parse(text.head, &attr))
		return add_generic(specs, &text, attr, err);
	return add_from_sysfs(specs, &text, err);
}

static bool add_list(struct event_specs *specs, const char *text, GError **err);

static bool add_member(struct event_specs *specs, const struct event_spec *member, u32 leader,
		       const char *cpus, GError **err)
{
	struct event_spec copy = *member;

	if (specs->events.nr == MAX_EVENTS)
		return fail(err, "more than %d events", MAX_EVENTS);
	if (!vec__reserve(&specs->events, specs->events.nr + 1))
		return fail_memory(err);
	copy.name = g_strdup(member->name);
	copy.pmu = g_strdup(member->pmu);
	copy.cpus = g_strdup(cpus ?: member->cpus);
	copy.leader = leader;
	if (specs->events.nr != leader)
		copy.attr.pinned = copy.attr.exclusive = false;
	specs->events.at[specs->events.nr++] = copy;
	return true;
}

/* Adds the group @text. With @core, it leaves out the members that are for other kinds of core. */
static bool add_members(struct event_specs *specs, const char *text,
			const struct event_specs *members, const char *core, GError **err)
{
	const char *open = strchr(text, '{'), *close = strchr(open, '}');
	g_autofree char *cpus = core ? pmu__read(core, NULL, "cpus") : NULL;
	u32 leader = specs->events.nr;

	vec__for_each(member, &members->events) {
		u32 index = specs->events.nr;

		if (core && member->pmu && strcmp(member->pmu, core) && pmu__is_core(member->pmu))
			continue;
		if (!add_member(specs, member, leader, cpus, err) ||
		    !apply_modifiers(&specs->events.at[index], close[1] ? close + 2 : "",
				     index == leader, err)) {
			g_prefix_error(err, "event group '%s': ", text);
			return false;
		}
	}
	specs->events.at[leader].group_name =
		open > text ? g_strndup(text, open - text) : g_strdup("{anon_group}");
	return true;
}

static bool uses_pmu(const struct event_specs *specs, const char *pmu)
{
	vec__for_each(spec, &specs->events)
		if (!g_strcmp0(spec->pmu, pmu))
			return true;
	return false;
}

/* A group cannot span PMUs, so each kind of core gets a group of its own. */
static bool add_group_on_cores(struct event_specs *specs, const char *text,
			       const struct event_specs *members, GError **err)
{
	g_auto(GStrv) cores = pmu__hybrid_names();
	u32 before = specs->events.nr;

	specs->nr_origins = members->nr_origins;
	for (char **core = cores; *core; core++)
		if (uses_pmu(members, *core) && !add_members(specs, text, members, *core, err))
			return false;
	return specs->events.nr > before || add_members(specs, text, members, NULL, err);
}

/* Adds a group of the form [NAME]{EVENTS}[:MODIFIERS]. */
static bool add_group(struct event_specs *specs, const char *text, GError **err)
{
	const char *open = strchr(text, '{'), *close = strchr(open, '}');
	g_autofree char *list = close ? g_strndup(open + 1, close - open - 1) : NULL;
	struct event_specs members = { .nr_origins = specs->nr_origins };
	bool added;

	if (!close || (close[1] && close[1] != ':') || strchr(list, '{'))
		return fail(err, "event group '%s': expected {EVENT,...}[:MODIFIERS]", text);
	added = add_list(&members, list, err) && add_group_on_cores(specs, text, &members, err);
	event_specs__release(&members);
	return added;
}

static bool add_list(struct event_specs *specs, const char *text, GError **err)
{
	g_auto(GStrv) items = split_list(text);

	for (char **item = items; *item; item++) {
		u32 before = specs->events.nr;

		if (strchr(*item, '{')) {
			if (!add_group(specs, *item, err))
				return false;
		} else if (!add_named(specs, *item, err) ||
			   (specs->events.nr == before && !fail(err, "it cannot be recorded"))) {
			g_prefix_error(err, "event '%s': ", *item);
			return false;
		}
	}
	return true;
}

bool event_specs__parse(struct event_specs *specs, const char *text, GError **err)
{
	return add_list(specs, text, err);
}

static bool replace_cycles(struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	if (attr->type != PERF_TYPE_HARDWARE || attr->config != PERF_COUNT_HW_CPU_CYCLES ||
	    spec->pmu)
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = spec->precise_max = false;
	g_free(spec->name);
	spec->name = g_strconcat("cpu-clock", spec->levels_given ? ":" : NULL,
				 attr->exclude_user ? "" : "u", attr->exclude_kernel ? "" : "k",
				 attr->exclude_hv ? "" : "h", NULL);
	return true;
}

bool event_specs__copy_with_clock(struct event_specs *specs, const struct event_specs *from)
{
	bool replaced = false;

	specs->nr_origins = from->nr_origins;
	vec__for_each(original, &from->events) {
		struct event_spec *copy;

		if (!add_member(specs, original, original->leader, NULL, NULL))
			return false;
		copy = &specs->events.at[specs->events.nr - 1];
		copy->group_name = g_strdup(original->group_name);
		replaced |= replace_cycles(copy);
	}
	return replaced;
}

void event_specs__release(struct event_specs *specs)
{
	vec__for_each(spec, &specs->events) {
		g_free(spec->name);
		g_free(spec->group_name);
		g_free(spec->cpus);
		g_free(spec->pmu);
	}
	vec__release(&specs->events);
}

char *event_spec__name_in_user_space(const struct event_spec *spec)
{
	const char *name = spec->name, *colon = strchr(name, ':');
	/* The first colon of a tracepoint's name follows its system. */
	bool has_modifiers =
		colon && (spec->attr.type != PERF_TYPE_TRACEPOINT || strchr(colon + 1, ':'));

	return g_strconcat(name, has_modifiers || strchr(name, '/') ? "u" : ":u", NULL);
}
