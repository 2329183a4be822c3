// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/selection.h"

#include <string.h>

#define FILE_PREFIX "file://"
#define WHOLE_RECORDING 1000000

/* Both ends are included. */
struct range {
	u64 first;
	u64 last;
};

static bool add_names_from_file(GHashTable *names, const char *path, GError **err)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;

	if (!g_file_get_contents(path, &text, NULL, err))
		return false;
	lines = g_strsplit_set(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text, "\r\n",
			       -1);
	for (char **line = lines; *line; line++)
		g_hash_table_add(names, g_strdup(g_strstrip(*line)));
	return true;
}

/* Commas within brackets belong to the name, as in map<int, long>::find. */
static size_t name_length(const char *text)
{
	size_t length = 0, first_comma = strcspn(text, ",");
	int depth = 0;

	for (; text[length] && (depth > 0 || text[length] != ','); length++)
		depth += !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
	return depth > 0 ? first_comma : length;
}

static bool add_names(GHashTable *names, const char *text, GError **err)
{
	while (*text) {
		size_t length = name_length(text);
		g_autofree char *name = g_strndup(text, length);

		text += length + (text[length] == ',');
		if (!g_str_has_prefix(name, FILE_PREFIX))
			g_hash_table_add(names, g_steal_pointer(&name));
		else if (!add_names_from_file(names, name + strlen(FILE_PREFIX), err))
			return false;
	}
	return true;
}

static bool parse_number_range(const char *text, struct range *range)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);

	return ends[0] &&
	       g_ascii_string_to_unsigned(ends[0], 10, 0, UINT32_MAX, &range->first, NULL) &&
	       g_ascii_string_to_unsigned(ends[1] ?: ends[0], 10, 0, UINT32_MAX, &range->last,
					  NULL);
}

/* A decimal number times 10^@digits, exactly. An empty text leaves *@value as it is. */
static bool parse_fixed_point(const char *text, size_t digits, u64 *value)
{
	g_auto(GStrv) parts = g_strsplit(text, ".", 2);
	g_autofree char *scaled = NULL;
	const char *fraction;

	if (!parts[0])
		return true;
	fraction = parts[1] ?: "";
	if (strlen(fraction) > digits)
		return false;
	scaled = g_strdup_printf("%s%s%.*s", parts[0], fraction, (int)(digits - strlen(fraction)),
				 "000000000");
	return g_ascii_string_to_unsigned(scaled, 10, 0, UINT64_MAX, value, NULL);
}

static bool parse_time_range(const char *text, struct range *range)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", 2);

	*range = (struct range){ .last = UINT64_MAX };
	return ends[0] && parse_fixed_point(ends[0], 9, &range->first) &&
	       parse_fixed_point(ends[1] ?: "", 9, &range->last);
}

/* P% is the first slice of that size, P%/N the Nth, and P%-Q% the part between. */
static bool parse_percent_range(const char *text, struct range *range)
{
	g_auto(GStrv) parts = g_strsplit(text, "%", 3);
	u64 percent = 0, slice = 1;

	if (g_strv_length(parts) < 2 || !parse_fixed_point(parts[0], 4, &percent) ||
	    percent > WHOLE_RECORDING)
		return false;
	if (parts[1][0] == '-') {
		*range = (struct range){ .first = percent };
		if (!parts[2] || parts[2][0] || !parse_fixed_point(parts[1] + 1, 4, &range->last))
			return false;
	} else {
		if (parts[2] ||
		    (parts[1][0] &&
		     (parts[1][0] != '/' ||
		      !g_ascii_string_to_unsigned(parts[1] + 1, 10, 1, UINT32_MAX, &slice, NULL))))
			return false;
		*range = (struct range){ percent * (slice - 1), percent * slice };
	}
	return range->last <= WHOLE_RECORDING;
}

static bool add_ranges(GArray **ranges, const char *text, const char *separator,
		       bool (*parse)(const char *, struct range *), const char *example,
		       GError **err)
{
	g_auto(GStrv) items = g_strsplit(text, separator, -1);

	if (!*ranges)
		*ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	for (char **item = items; *item; item++) {
		struct range range;

		if (!parse(g_strstrip(*item), &range) || range.first > range.last)
			return fail(err, "bad range '%s': expected something like %s", *item,
				    example);
		g_array_append_val(*ranges, range);
	}
	return true;
}

static bool add_times(struct selection *selection, const char *text, GError **err)
{
	GArray **ranges = &selection->ranges[SELECT_TIMES];
	bool relative = strchr(text, '%');

	if (*ranges && relative != selection->relative_times)
		return fail(err, "time ranges in seconds and in percent cannot be mixed");
	selection->relative_times = relative;
	if (relative)
		return add_ranges(ranges, text, ",", parse_percent_range, "10%/2 or 0%-10%", err);
	return add_ranges(ranges, text, " ", parse_time_range, "12.5,13 in seconds, or 20%-100%",
			  err);
}

static void use(struct selection *selection, enum criterion criterion, const char *text)
{
	g_autofree char *before = selection->text[criterion];

	selection->text[criterion] =
		before ? g_strconcat(before, criterion >= SELECT_FOCUS ? "|" : ",", text, NULL) :
			 g_strdup(text);
	if (!before && criterion <= SELECT_SYMBOLS)
		selection->names[criterion] =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void selection__add_name(struct selection *selection, enum criterion criterion, const char *name)
{
	use(selection, criterion, name);
	g_hash_table_add(selection->names[criterion], g_strdup(name));
}

bool selection__add(struct selection *selection, enum criterion criterion, const char *text,
		    GError **err)
{
	use(selection, criterion, text);
	switch (criterion) {
	case SELECT_COMMS ... SELECT_SYMBOLS:
		return add_names(selection->names[criterion], text, err);
	case SELECT_PIDS ... SELECT_CPUS:
		return add_ranges(&selection->ranges[criterion], text, ",", parse_number_range,
				  "1,4-7", err);
	case SELECT_TIMES:
		return add_times(selection, text, err);
	default:
		g_clear_pointer(&selection->patterns[criterion], g_regex_unref);
		selection->patterns[criterion] =
			g_regex_new(selection->text[criterion], G_REGEX_RAW, 0, err);
		return selection->patterns[criterion];
	}
}

void selection__release(struct selection *selection)
{
	for (int criterion = 0; criterion < NR_CRITERIA; criterion++) {
		g_clear_pointer(&selection->text[criterion], g_free);
		g_clear_pointer(&selection->names[criterion], g_hash_table_unref);
		g_clear_pointer(&selection->ranges[criterion], g_array_unref);
		g_clear_pointer(&selection->patterns[criterion], g_regex_unref);
	}
}

static gboolean has_qualifier(void *name, void *value, void *unused)
{
	for (const char *colon = name; (colon = strchr(colon, ':')); colon += strspn(colon, ":"))
		if (colon[1] != ':')
			return true;
	return false;
}

bool selection__needs_lines(const struct selection *selection)
{
	return selection__uses(selection, SELECT_SYMBOLS) &&
	       g_hash_table_find(selection->names[SELECT_SYMBOLS], has_qualifier, NULL);
}

bool selection__has_name(const struct selection *selection, enum criterion criterion,
			 const char *name)
{
	return !selection__uses(selection, criterion) ||
	       g_hash_table_contains(selection->names[criterion], name);
}

bool selection__has_number(const struct selection *selection, enum criterion criterion, u64 number)
{
	if (!selection__uses(selection, criterion))
		return true;
	for (guint i = 0; i < selection->ranges[criterion]->len; i++) {
		struct range *range = &g_array_index(selection->ranges[criterion], struct range, i);

		if (number >= range->first && number <= range->last)
			return true;
	}
	return false;
}

bool selection__in_time(const struct selection *selection, u64 time, u64 first, u64 last)
{
	u64 position;

	if (!selection__uses(selection, SELECT_TIMES) || !selection->relative_times)
		return selection__has_number(selection, SELECT_TIMES, time);
	/* Slices are half open, so that each sample falls in exactly one. */
	position = (unsigned __int128)(CLAMP(time, first, last) - first) * WHOLE_RECORDING /
		   ((unsigned __int128)(last - first) + 1);
	for (guint i = 0; i < selection->ranges[SELECT_TIMES]->len; i++) {
		struct range *range =
			&g_array_index(selection->ranges[SELECT_TIMES], struct range, i);

		if (position >= range->first && position < range->last)
			return true;
	}
	return false;
}

/* An older recording's first time is the end of a wait, so the outer slices have no outer bound. */
static u64 time_at(u64 position, struct time_span recording)
{
	if (!position || position == WHOLE_RECORDING)
		return position ? UINT64_MAX : 0;
	return recording.start + ((unsigned __int128)(recording.end - recording.start) + 1) *
					 position / WHOLE_RECORDING;
}

static struct time_span selected_span(const struct selection *selection, guint index,
				      struct time_span recording)
{
	struct range range = g_array_index(selection->ranges[SELECT_TIMES], struct range, index);

	if (!selection->relative_times)
		return (struct time_span){ range.first, range.last };
	return (struct time_span){ time_at(range.first, recording),
				   time_at(range.last, recording) };
}

struct time_span selection__clip(const struct selection *selection, struct time_span span,
				 struct time_span recording)
{
	struct time_span part = { span.end };
	u64 reached;

	if (!selection__uses(selection, SELECT_TIMES))
		return span;
	for (guint i = 0; i < selection->ranges[SELECT_TIMES]->len; i++) {
		struct time_span range = selected_span(selection, i, recording);

		if (range.end > MAX(span.start, range.start))
			part.start = MIN(part.start, MAX(span.start, range.start));
	}
	/* Ranges may overlap, and may come in any order. */
	part.end = part.start;
	do {
		reached = part.end;
		for (guint i = 0; i < selection->ranges[SELECT_TIMES]->len; i++) {
			struct time_span range = selected_span(selection, i, recording);

			if (range.start <= part.end)
				part.end = CLAMP(range.end, part.end, span.end);
		}
	} while (part.end != reached);
	return part;
}

bool selection__matches(const struct selection *selection, enum criterion criterion,
			const char *name)
{
	return selection__uses(selection, criterion) &&
	       g_regex_match(selection->patterns[criterion], name, 0, NULL);
}
