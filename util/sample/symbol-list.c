// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/symbol-list.h"

struct listed_name {
	const char *spelling;
	/* The closest match so far. */
	enum closeness closest;
	/* The next name with the same word, or NO_ID. */
	u32 next;
};

/*
 * A list from a file can be long, so not every name is tried on every function. A name is filed
 * under the hash of its last word, which any function that it spells has among its words.
 */
struct symbol_list {
	struct string_pool spellings;
	VEC(struct listed_name) names;
	INTERN(struct word_entry {
		u32 hash;
		u32 first_name;
	})
	words;
	/* The first of the names that have no word, or NO_ID. */
	u32 first_wordless;
	u32 nr_exact;
	/* script prints this name for all code without a symbol. */
	bool has_unknown;
};

static bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* The next word of *@text, which moves past it. It is empty at the end. */
static struct bytes next_word(const char **text)
{
	const char *start = *text;

	while (*start && !is_word_character(*start))
		start++;
	for (*text = start; is_word_character(**text);)
		++*text;
	return (struct bytes){ (const u8 *)start, *text - start };
}

/* The last word after any qualifiers and before the suffix. */
static struct bytes last_word(const char *spelling)
{
	const char *end = spelling + strlen(spelling), *text = strrchr(spelling, ':') ?: spelling;
	struct bytes last = {}, word;

	end -= g_str_has_suffix(spelling, INLINED_SUFFIX) ? strlen(INLINED_SUFFIX) : 0;
	while ((word = next_word(&text)).size && text <= end)
		last = word;
	return last;
}

static bool add_name(struct symbol_list *list, const char *spelling)
{
	struct listed_name name = { string_pool__add(&list->spellings, spelling, strlen(spelling)),
				    NO_MATCH };
	struct bytes word = last_word(spelling);
	u32 *first = &list->first_wordless;

	if (word.size) {
		u32 id =
			intern_by(&list->words, first_name,
				  &(struct word_entry){ hash__bytes(word.data, word.size), NO_ID });

		if (id == NO_ID)
			return false;
		first = &list->words.at[id].first_name;
	}
	name.next = *first;
	*first = list->names.nr;
	return name.spelling && vec__push(&list->names, name);
}

struct symbol_list *symbol_list__new(const struct selection *selection)
{
	struct symbol_list *list = g_new0(struct symbol_list, 1);
	GHashTableIter names;
	void *spelling;

	list->first_wordless = NO_ID;
	list->has_unknown = selection__has_name(selection, SELECT_SYMBOLS, UNKNOWN_NAME);
	g_hash_table_iter_init(&names, selection->names[SELECT_SYMBOLS]);
	while (g_hash_table_iter_next(&names, &spelling, NULL)) {
		if (*(char *)spelling && !add_name(list, spelling)) {
			symbol_list__free(list);
			return NULL;
		}
	}
	return list;
}

void symbol_list__free(struct symbol_list *list)
{
	string_pool__release(&list->spellings);
	vec__release(&list->names);
	intern__release(&list->words);
	g_free(list);
}

/* Goes through the names that may spell a function. Start with its name and first_wordless. */
struct name_candidates {
	const char *rest;
	u32 next;
};

static struct listed_name *next_candidate(const struct symbol_list *list,
					  struct name_candidates *at)
{
	struct listed_name *name;

	while (at->next == NO_ID) {
		struct bytes word = next_word(&at->rest);
		u32 id;

		if (!word.size)
			return NULL;
		id = intern__find_by(&list->words, first_name,
				     &(struct word_entry){ hash__bytes(word.data, word.size) });
		at->next = id == NO_ID ? NO_ID : list->words.at[id].first_name;
	}
	name = &list->names.at[at->next];
	at->next = name->next;
	return name;
}

bool symbol_list__add(struct symbol_list *list, const struct profile *profile, u32 function)
{
	struct name_candidates at = { profile->functions.at[function].name, list->first_wordless };
	struct listed_name *name;
	bool takes_away = false;

	while ((name = next_candidate(list, &at))) {
		enum closeness closeness = function__closeness(profile, function, name->spelling);

		if (closeness >= name->closest)
			continue;
		takes_away |= name->closest != NO_MATCH;
		name->closest = closeness;
		list->nr_exact += closeness == MATCH_EXACT;
	}
	return takes_away;
}

bool symbol_list__has(const struct symbol_list *list, const struct profile *profile, u32 function)
{
	struct name_candidates at = { profile->functions.at[function].name, list->first_wordless };
	const struct listed_name *name;

	if (list->has_unknown && (profile->functions.at[function].flags & FUNCTION_UNNAMED))
		return true;
	while ((name = next_candidate(list, &at)))
		if (name->closest != NO_MATCH &&
		    function__closeness(profile, function, name->spelling) == name->closest)
			return true;
	return false;
}

bool symbol_list__is_settled(const struct symbol_list *list)
{
	return list->nr_exact == list->names.nr;
}
