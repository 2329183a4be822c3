// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-labels.h"

#include "util/base/text.h"
#include "util/tracepoint/tracing-data.h"

#define WHOLE_TEXT "trace"

struct labeller {
	struct profile *profile;
	struct stream *stream;
	const char *const *fields;
	GString *label;
	GString *value;
};

static bool is_word(const char *word, const char *start, const char *end)
{
	return !strncmp(word, start, end - start) && !word[end - start];
}

static const struct trace_field *field_of(const struct tracepoint *tracepoint, const char *name)
{
	const char *dot = strrchr(name, '.');

	if (dot && !is_word(tracepoint->name, name, dot) &&
	    !is_word(tracepoint->full_name, name, dot))
		return NULL;
	return tracepoint__field(tracepoint, dot ? dot + 1 : name);
}

static bool some_event_has(const struct labeller *labeller, const char *name)
{
	vec__for_each(event, &stream__recording(labeller->stream)->events) {
		const struct tracepoint *tracepoint = stream__tracepoint(labeller->stream, *event);

		if (tracepoint && (!strcmp(name, WHOLE_TEXT) || field_of(tracepoint, name)))
			return true;
	}
	return false;
}

struct labeller *labeller__new(struct profile *profile, struct stream *stream,
			       const char *const *fields, GError **err)
{
	AUTO(labeller) *labeller = g_new(struct labeller, 1);

	*labeller = (struct labeller){ profile, stream, fields, g_string_new(NULL),
				       g_string_new(NULL) };
	for (; *fields; fields++) {
		if (some_event_has(labeller, *fields))
			continue;
		fail(err,
		     "'%s' is neither a sort key nor a field of a recorded tracepoint; perf-sf-report(1) lists the keys",
		     *fields);
		return NULL;
	}
	return g_steal_pointer(&labeller);
}

void labeller__free(struct labeller *labeller)
{
	g_string_free(labeller->label, TRUE);
	g_string_free(labeller->value, TRUE);
	g_free(labeller);
}

const char *labeller__label(struct labeller *labeller, const struct sample *sample)
{
	const struct tracepoint *tracepoint = stream__tracepoint(labeller->stream, sample->event);

	g_string_truncate(labeller->label, 0);
	for (const char *const *name = labeller->fields; tracepoint && *name; name++) {
		const struct trace_field *field = field_of(tracepoint, *name);

		g_string_truncate(labeller->value, 0);
		if (field)
			trace_field__print(field, sample->raw, labeller->value);
		else if (!strcmp(*name, WHOLE_TEXT))
			tracepoint__print(tracepoint, sample->raw, labeller->value);
		/* This also escapes a separator within the value. */
		text__append_printable(labeller->label, labeller->value->str);
		g_string_append(labeller->label, name[1] ? LABEL_SEPARATOR : "");
	}
	return profile__string(labeller->profile, labeller->label->str);
}
