// SPDX-License-Identifier: GPL-2.0-only
/* Parses the body of a callgrind file, which holds names, costs, calls and jumps. */
#include "util/base/text.h"
#include "util/import/callgrind-parser.h"

static u32 add_dso(struct callgrind_parser *parser, const char *path)
{
	if (!path || !*path)
		return UNKNOWN_ID;
	return profile__add_dso(parser->profile,
				&(struct dso){ .path = path, .name = text__base_name(path) });
}

static u32 current_dso(struct callgrind_parser *parser)
{
	if (parser->dso == NO_ID)
		parser->dso = add_dso(parser, parser->object);
	return parser->dso;
}

static u32 add_function(struct callgrind_parser *parser, u32 dso, const char *file,
			const char *name)
{
	struct function function = { .name = name, .file = file, .dso = dso };

	if (!name || !*name)
		function.name = profile__string(parser->profile, "???");
	return profile__add_function(parser->profile, &function);
}

static u32 current_function(struct callgrind_parser *parser)
{
	if (unlikely(parser->function == NO_ID))
		parser->function = add_function(parser, current_dso(parser), parser->function_file,
						parser->function_name);
	return parser->function;
}

static u32 target_function(struct callgrind_parser *parser, const struct callgrind_target *target)
{
	const char *object = target->names[NAME_OBJECT];

	return add_function(parser, object ? add_dso(parser, object) : current_dso(parser),
			    target->names[NAME_FILE] ?: parser->file, target->names[NAME_FUNCTION]);
}

static u32 add_frame(struct callgrind_parser *parser, u32 function, const char *file,
		     const struct callgrind_position *position)
{
	struct frame frame = { .function = function };
	u64 line = position->of[POSITION_LINE];

	frame.file = parser->profile->functions.at[function].file;
	if (parser->options->lines || parser->options->jumps) {
		frame.file = file;
		frame.address = position->of[POSITION_INSTR];
		frame.line = line <= UINT32_MAX ? line : 0;
	}
	return profile__add_frame(parser->profile, &frame);
}

static u32 current_frame(struct callgrind_parser *parser)
{
	return add_frame(parser, current_function(parser), parser->file, &parser->position);
}

static u32 current_row(struct callgrind_parser *parser)
{
	struct profile *profile = parser->profile;

	if (parser->function_row == NO_ID || parser->options->lines || parser->options->jumps)
		parser->function_row = profile__add_row(
			profile, profile__add_stack(profile, EMPTY_STACK, current_frame(parser)),
			parser->context_id);
	return parser->function_row;
}

/* A relative position is added to *@value. Returns the next word, or NULL on a syntax error. */
static inline const char *parse_subposition(const char *text, u64 *value)
{
	char sign = *text;
	u64 number = 0;

	if (sign == '*') {
		text++;
	} else if (sign == '+' || sign == '-') {
		text = parse_number(text + 1, &number);
		*value += sign == '+' ? number : -number;
	} else {
		text = parse_number(text, value);
	}
	return text && ends_word(*text) ? skip_blanks(text) : NULL;
}

/* Some producers write too few fields for a target and some too many. Both are accepted. */
static bool parse_target(const struct callgrind_parser *parser, const char *text,
			 struct callgrind_position *target, GError **err)
{
	*target = parser->position;
	for (u32 i = 0; i < parser->nr_subpositions; i++) {
		u64 *value = &target->of[parser->subpositions[i]];

		if (!*text)
			*value = 0;
		else if (!(text = parse_subposition(text, value)))
			return fail(err, "a target position is not a number");
	}
	return true;
}

/* Cachegrind writes "." for zero. Xdebug and cg_diff write negative costs. */
static const char *parse_unusual_cost(struct callgrind_parser *parser, const char *text, u64 *value)
{
	const char *rest = NULL;

	if (*text == '.')
		rest = text + 1;
	else if (*text == '-')
		rest = parse_number(text + 1, value);
	if (rest && *text == '-' && !parser->warned_negative) {
		parser->warned_negative = true;
		diag__warn(parser->diag, "%s: negative costs count as 0, from line %" PRIu64,
			   parser->source_name, parser->lines->number);
	}
	*value = 0;
	return rest;
}

/* Stores the costs in the columns without adding them, so that a bad line adds nothing. */
static bool parse_costs(struct callgrind_parser *parser, const char *text, u32 *nr_costs,
			GError **err)
{
	u32 nr;

	for (nr = 0; *text; nr++) {
		u64 value = 0;
		const char *rest =
			parse_number(text, &value) ?: parse_unusual_cost(parser, text, &value);

		if (unlikely(!rest || !ends_word(*rest)))
			return fail(err, "a cost is not a whole number of at most 64 bits");
		if (unlikely(nr == parser->columns.nr))
			return fail(err, "more costs than the %u events", parser->columns.nr);
		parser->columns.at[nr].cost = value;
		text = skip_blanks(rest);
	}
	*nr_costs = nr;
	return true;
}

static bool add_self_costs(struct callgrind_parser *parser, u32 nr_costs, GError **err)
{
	struct profile *profile = parser->profile;
	u32 row = current_row(parser);

	for (struct event_column *event = parser->columns.at; nr_costs--; event++) {
		if (!event->cost)
			continue;
		if (unlikely(event->cost > ~profile->metrics.at[event->metric].total_value))
			return fail(err, "the total cost does not fit in 64 bits");
		event->sum += event->cost;
		profile__add_cost(profile, event->metric, row, (struct cost){ event->cost, 0 });
	}
	return true;
}

static void add_call(struct callgrind_parser *parser, const struct edge *call,
		     const struct event_column *costs, u32 start, u32 end)
{
	u32 edge = profile__add_edge(parser->profile, call);

	for (u32 i = start; i < end; i++)
		if (costs[i].cost)
			profile__add_edge_cost(parser->profile, costs[i].metric, edge,
					       costs[i].cost);
}

static bool finish_call(struct callgrind_parser *parser, u32 nr_costs, GError **err)
{
	struct unplaced_call *unplaced = &parser->pending_unplaced;

	parser->pending = PENDING_NOTHING;
	parser->pending_call.site = current_frame(parser);
	parser->pending_call.context = parser->context_id;
	if (!unplaced->callee.name) {
		add_call(parser, &parser->pending_call, parser->columns.at, 0, nr_costs);
		return true;
	}
	for (u32 i = 0; i < nr_costs; i++)
		if (!vec__push(&parser->unplaced_costs, parser->columns.at[i]))
			return fail_memory(err);
	unplaced->edge = parser->pending_call;
	unplaced->costs_end = parser->unplaced_costs.nr;
	return vec__push(&parser->unplaced_calls, *unplaced) || fail_memory(err);
}

static u32 add_entry_point(struct callgrind_parser *parser, u32 function,
			   const struct callgrind_position *target)
{
	struct function *callee = &parser->profile->functions.at[function];

	if (!callee->line && target->of[POSITION_LINE] <= UINT32_MAX)
		callee->line = target->of[POSITION_LINE];
	return add_frame(parser, function, callee->file, target);
}

struct function_object {
	const char *name;
	const char *file;

	/* This is NO_ID if several objects have such a function. */
	u32 dso;
};

/*
 * If only one object has a function with the callee's name and file, the callee is placed there.
 * Otherwise it is placed in the caller's object.
 */
bool callgrind_parser__place_calls(struct callgrind_parser *parser)
{
	INTERN(struct function_object) owners = {};
	u32 start = 0, id = 0;

	for (u32 i = 1;
	     parser->unplaced_calls.nr && id != NO_ID && i < parser->profile->functions.nr; i++) {
		const struct function *function = &parser->profile->functions.at[i];
		u32 known = owners.nr;

		id = intern_by(
			&owners, dso,
			&(struct function_object){ function->name, function->file, function->dso });
		if (id < known)
			owners.at[id].dso = NO_ID;
	}
	vec__for_each(call, &parser->unplaced_calls) {
		u32 owner = intern__find_by(
			&owners, dso,
			&(struct function_object){ call->callee.name, call->callee.file });

		if (owner != NO_ID && owners.at[owner].dso != NO_ID)
			call->callee.dso = owners.at[owner].dso;
		call->edge.target = add_entry_point(
			parser, profile__add_function(parser->profile, &call->callee),
			&call->target);
		add_call(parser, &call->edge, parser->unplaced_costs.at, start, call->costs_end);
		start = call->costs_end;
	}
	intern__release(&owners);
	return id != NO_ID;
}

void callgrind_parser__finish_jump(struct callgrind_parser *parser)
{
	if (parser->pending != PENDING_JUMP)
		return;
	parser->pending = PENDING_NOTHING;
	if (!parser->options->jumps)
		return;
	parser->pending_jump.from = current_frame(parser);
	parser->pending_jump.context = parser->context_id;
	profile__add_jump(parser->profile, &parser->pending_jump);
}

static void warn_of_line(struct callgrind_parser *parser)
{
	if (!parser->warned_line)
		diag__warn(parser->diag,
			   "%s: source lines out of range count as unknown, from line %" PRIu64,
			   parser->source_name, parser->lines->number);
	parser->warned_line = true;
}

static bool cost_line(struct callgrind_parser *parser, const char *text, GError **err)
{
	enum pending_line pending = parser->pending;
	u32 nr_costs;

	for (u32 i = 0; i < parser->nr_subpositions; i++)
		if (!(text = parse_subposition(text,
					       &parser->position.of[parser->subpositions[i]])))
			return fail(err, "a position is missing or is not a number");
	if (unlikely(parser->position.of[POSITION_LINE] > UINT32_MAX))
		warn_of_line(parser);
	if (!parse_costs(parser, text, &nr_costs, err))
		return false;
	if (pending == PENDING_CALL)
		return finish_call(parser, nr_costs, err);
	callgrind_parser__finish_jump(parser);
	return (pending == PENDING_JUMP && !nr_costs) || add_self_costs(parser, nr_costs, err);
}

static bool parse_count(const char **text, u64 *count, GError **err)
{
	const char *rest = parse_number(skip_blanks(*text), count);

	if (!rest || !(ends_word(*rest) || *rest == '/'))
		return fail(err, "a count is missing or is not a number");
	*text = skip_blanks(rest);
	return true;
}

static bool call_line(struct callgrind_parser *parser, const char *text, GError **err)
{
	const char *const *names = parser->call.names;
	struct edge *call = &parser->pending_call;
	struct unplaced_call *unplaced = &parser->pending_unplaced;

	if (!parse_count(&text, &call->calls, err) ||
	    !parse_target(parser, text, &unplaced->target, err))
		return false;
	if (!names[NAME_FUNCTION] && parser->last_callee == NO_ID)
		return fail(err, "calls= has no cfn= before it");
	unplaced->callee = (struct function){};
	if (!call->calls && !names[NAME_OBJECT] && names[NAME_FUNCTION] && *names[NAME_FUNCTION]) {
		unplaced->callee = (struct function){ .name = names[NAME_FUNCTION],
						      .file = names[NAME_FILE] ?: parser->file,
						      .dso = current_dso(parser) };
		parser->last_callee = NO_ID;
	} else {
		if (names[NAME_FUNCTION])
			parser->last_callee = target_function(parser, &parser->call);
		call->target = add_entry_point(parser, parser->last_callee, &unplaced->target);
	}
	parser->call = (struct callgrind_target){};
	parser->pending = PENDING_CALL;
	return true;
}

/* Valgrind writes TAKEN/EXECUTED, but the specification has EXECUTED TAKEN. */
static bool parse_jump_counts(const char **text, struct jump *jump, GError **err)
{
	if (!parse_count(text, &jump->executed, err))
		return false;
	jump->taken = jump->executed;
	if (!jump->conditional)
		return true;
	if (**text != '/')
		return parse_count(text, &jump->taken, err);
	++*text;
	return parse_count(text, &jump->executed, err);
}

static bool jump_line(struct callgrind_parser *parser, const char *text, bool conditional,
		      GError **err)
{
	struct jump *jump = &parser->pending_jump;
	struct callgrind_target names = parser->jump;
	struct callgrind_position target;

	jump->conditional = conditional;
	if (!parse_jump_counts(&text, jump, err) || !parse_target(parser, text, &target, err))
		return false;
	if (parser->options->jumps)
		jump->to = add_frame(parser,
				     names.names[NAME_FUNCTION] ? target_function(parser, &names) :
								  current_function(parser),
				     names.names[NAME_FILE] ?: parser->file, &target);
	parser->jump = (struct callgrind_target){};
	parser->pending = PENDING_JUMP;
	return true;
}

static const char *after(const char *line, const char *key)
{
	size_t length = strlen(key);

	return strncmp(line, key, length) ? NULL : line + length;
}

static bool place_line(struct callgrind_parser *parser, const char *line, GError **err)
{
	const char *text, *ignored;

	if ((text = after(line, "fi=")) || (text = after(line, "fe=")))
		return callgrind_parser__name(parser, NAME_FILE, text, &parser->file, err);
	/*
	 * Valgrind writes these lines under --mangle-names=no and --dump-bb=yes. They hold no
	 * costs.
	 */
	if ((text = after(line, "frfn=")))
		return callgrind_parser__name(parser, NAME_FUNCTION, text, &ignored, err);
	if (after(line, "rec=") || after(line, "bb=") || after(line, "ln="))
		return true;
	if ((text = after(line, "ob="))) {
		parser->dso = parser->function = parser->function_row = NO_ID;
		return callgrind_parser__name(parser, NAME_OBJECT, text, &parser->object, err);
	}
	if ((text = after(line, "fl="))) {
		if (!callgrind_parser__name(parser, NAME_FILE, text, &parser->function_file, err))
			return false;
	} else if ((text = after(line, "fn="))) {
		if (!callgrind_parser__name(parser, NAME_FUNCTION, text, &parser->function_name,
					    err))
			return false;
	} else {
		return fail(err, "not a callgrind line");
	}
	parser->file = parser->function_file;
	parser->function = parser->function_row = parser->last_callee = NO_ID;
	return true;
}

static bool association_line(struct callgrind_parser *parser, const char *line, GError **err)
{
	struct callgrind_target *target = *line == 'c' ? &parser->call : &parser->jump;
	const char *text;

	if ((text = after(line, "calls=")))
		return call_line(parser, text, err);
	if ((text = after(line, "jcnd=")) || (text = after(line, "jump=")))
		return jump_line(parser, text, line[1] == 'c', err);
	if ((text = after(line + 1, "fn=")))
		return callgrind_parser__name(parser, NAME_FUNCTION, text,
					      &target->names[NAME_FUNCTION], err);
	if ((text = after(line + 1, "fi=")) || (text = after(line + 1, "fl=")))
		return callgrind_parser__name(parser, NAME_FILE, text, &target->names[NAME_FILE],
					      err);
	if ((text = after(line, "cob=")))
		return callgrind_parser__name(parser, NAME_OBJECT, text,
					      &target->names[NAME_OBJECT], err);
	return fail(err, "not a callgrind line");
}

bool callgrind_parser__body_line(struct callgrind_parser *parser, const char *line, GError **err)
{
	if (!g_ascii_isalpha(*line))
		return cost_line(parser, line, err);
	if (parser->pending == PENDING_CALL)
		return fail(err, "a cost line must follow calls=");
	callgrind_parser__finish_jump(parser);
	return (*line == 'c' || *line == 'j' ? association_line : place_line)(parser, line, err);
}
