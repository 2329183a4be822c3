// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "builtin/report.h"

#define DEFAULT_THRESHOLD 0.5
#define DEFAULT_TIME_QUANTUM (NSEC_PER_SEC / 10)
#define MAX_COLUMN_WIDTH 4096
#define DEFAULT_PARENT "^sys_|^do_page_fault"

enum {
	OPT_STDIO = 0x100,
	OPT_TUI,
	OPT_WEB,
	OPT_WITH_SOURCE,
	OPT_JSON,
	OPT_COLOUR,
	OPT_CHILDREN,
	OPT_NO_CHILDREN,
	OPT_GROUP,
	OPT_NO_GROUP,
	OPT_NO_CALL_GRAPH,
	OPT_PERCENT_LIMIT,
	OPT_PERCENTAGE,
	OPT_SHOW_PERIOD,
	OPT_FULL_PATHS,
	OPT_TIME_QUANTUM,
	OPT_NO_BRANCH_STACK,
	OPT_BRANCH_HISTORY,
	OPT_HEADER,
	OPT_HEADER_ONLY,
	OPT_STATS,
	OPT_PROCESSES,
	OPT_UNWIND_STATS,
	OPT_PREFIX_MAP,
	OPT_SHOW_LEVELS,
};

static const struct argp_option options[] = {
	{ "stdio", OPT_STDIO, NULL, 0, "Print text, even on a terminal" },
	{ "tui", OPT_TUI, NULL, 0, "Open the terminal UI (the default on a terminal)" },
	{ "web", OPT_WEB, "FILE", OPTION_ARG_OPTIONAL, "Write the flame graph page, and open it" },
	{ "with-source", OPT_WITH_SOURCE, NULL, 0, "With --web, embed the source lines" },
	{ "json", OPT_JSON, NULL, 0, "Print JSON" },
	{ "stdio-color", OPT_COLOUR, "WHEN", OPTION_ARG_OPTIONAL, "always, never or auto" },
	{ "event", 'e', "NAME", 0, "Only this event, or on-cpu, off-cpu, runnable or wall time" },
	{ "sort", 's', "KEYS", 0,
	  "comm, cmdline, pid, tid, cpu, pmu, time, waker, parent, dso, sym, file, srcline, "
	  "srcfile, trace or a tracepoint's field; for branches dso_, sym_, srcline_ or addr_ "
	  "with from or to, mispredict, abort, in_tx, cycles" },
	{ "children", OPT_CHILDREN, NULL, 0, "Sort by inclusive cost (the default of report)" },
	{ "no-children", OPT_NO_CHILDREN, NULL, 0, "Show self cost only" },
	{ "call-graph", 'g', "SPEC", OPTION_ARG_OPTIONAL,
	  "Any of graph|fractal|flat|folded|calls|none, THRESHOLD[,LIMIT], caller|callee, "
	  "function|address|srcline, branch, percent|period|count" },
	{ "no-call-graph", OPT_NO_CALL_GRAPH, NULL, OPTION_HIDDEN },
	{ "inverted", 'G', NULL, 0, "The same as -g caller" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0, "Leave out what costs less" },
	{ "percentage", OPT_PERCENTAGE, "BASE", 0, "absolute, or relative to the selection" },
	{ "show-nr-samples", 'n', NULL, 0, "Add a column of sample counts" },
	{ "show-total-period", OPT_SHOW_PERIOD, NULL, 0, "Add a column of event counts" },
	{ "show-cpu-utilization", OPT_SHOW_LEVELS, NULL, 0, "Split self cost into sys and usr" },
	{ "hierarchy", 'H', NULL, 0, "Nest the sort keys, with a sum at each level" },
	{ "fields", 'F', "LIST", 0,
	  "The columns: overhead, overhead_children, overhead_sys, overhead_us, sample, period and sort keys" },
	{ "column-widths", 'w', "LIST", 0, "The width of each column; 0 leaves one alone" },
	{ "verbose", 'v', NULL, 0, "Show whole paths, and the addresses of functions" },
	{ "field-separator", 't', "TEXT", 0, "Separate the columns by TEXT, with no padding" },
	{ "full-source-path", OPT_FULL_PATHS, NULL, 0, "Show source files with their directory" },
	{ "quiet", 'q', NULL, 0, "Leave out the comment lines" },
	{ "group", OPT_GROUP, NULL, 0, "Show all events side by side" },
	{ "no-group", OPT_NO_GROUP, NULL, 0, "Show the events of a group one by one" },
	{ "parent", 'p', "REGEX", 0, "The callers that the sort key parent looks for" },
	{ "exclude-other", 'x', NULL, 0, "Only samples that have such a parent" },
	{ "hide-unresolved", 'U', NULL, 0, "Only functions that have a symbol" },
	{ "time-quantum", OPT_TIME_QUANTUM, "TIME", 0, "The slice for the sort key time (100ms)" },
	{ "branch-stack", 'b', NULL, 0, "Count branches (the default where they were recorded)" },
	{ "no-branch-stack", OPT_NO_BRANCH_STACK, NULL, 0, "Count samples, not their branches" },
	{ "branch-history", OPT_BRANCH_HISTORY, NULL, 0, "Show the branches that led to samples" },
	{ "header", OPT_HEADER, NULL, 0, "Start with what the recording says about itself" },
	{ "header-only", OPT_HEADER_ONLY, NULL, 0, "Show only that" },
	{ "show-info", 'I', NULL, 0, "Add the machine's topology to the header" },
	{ "threads", 'T', NULL, 0, "End with the count of each thread, after record -s" },
	{ "dump-raw-trace", 'D', NULL, 0, "Print every record as it is stored" },
	{ "stats", OPT_STATS, NULL, 0, "Count the records by type" },
	{ "processes", OPT_PROCESSES, NULL, 0, "Draw the tree of processes, with their times" },
	{ "unwind-stats", OPT_UNWIND_STATS, NULL, 0, "Show frames by source, and cut stacks" },
	{ "prefix-map", OPT_PREFIX_MAP, "OLD=NEW", 0, "Where to find sources that have moved" },
	{},
};

/* Returns the position of @word in @words, a list that ends with NULL, or -1 if it is absent. */
static int index_of(const char *word, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (!strcmp(word, words[i]))
			return i;
	return -1;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool parse_chain_word(struct report *report, const char *word)
{
	/* Each list of words is in the order of the enum that it stands for. */
	int mode = index_of(word, WORDS("none", "graph", "fractal", "flat", "folded", "calls"));
	int key = index_of(word, WORDS("function", "address", "srcline"));
	int value = index_of(word, WORDS("percent", "period", "count"));
	int order = index_of(word, WORDS("caller", "callee"));
	struct chain_options *chains = &report->view.text.chains;

	if (mode >= 0) {
		chains->mode = mode;
		report->view.chain_mode_given = true;
	} else if (key >= 0) {
		chains->key = key;
		report->view.chain_key_given = true;
	} else if (value >= 0) {
		chains->value = value;
	} else if (order >= 0) {
		report->view.bottom_up = order ? CHOSEN_YES : CHOSEN_NO;
		return true;
	} else if (!strcmp(word, "branch")) {
		report->view.branch_view = BRANCH_HISTORY;
	} else {
		return false;
	}
	return report->wants_text = true;
}

static void parse_chains(struct report *report, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	u32 numbers = 0;

	for (char **word = words; *word; word++) {
		if (!**word || parse_chain_word(report, *word))
			continue;
		if (!strchr("0123456789.", **word) || numbers == 2)
			command__usage_error("-g: unknown word '%s'; see perf-sf report --help",
					     *word);
		if (numbers++)
			report->view.text.chains.limit =
				command__number("-g", *word, 0, UINT32_MAX);
		else
			report->view.text.chains.threshold = command__percent("-g", *word);
		report->wants_text = report->threshold_given = true;
	}
}

/* As in perf, an optional value may also be the next word. */
static const char *optional_value(const char *arg, struct argp_state *state, const char *otherwise)
{
	if (!arg && state->next < state->argc && state->argv[state->next][0] != '-')
		return state->argv[state->next++];
	return arg ?: otherwise;
}

static u64 parse_time_quantum(const char *text)
{
	char *unit;
	double count = g_ascii_strtod(text, &unit);
	int scale = *unit ? index_of(unit, WORDS("ns", "us", "ms", "s")) : 0;

	count *= pow(1000, scale);
	if (scale < 0 || !(count >= 1 && count < (double)INT64_MAX))
		command__usage_error("--time-quantum: '%s' is not a time such as 100ms", text);
	return llround(count);
}

static int parse_word(const char *option, const char *word, const char *const *words)
{
	int index = index_of(word, words);

	if (index < 0)
		command__usage_error("%s: '%s' is not one of %s", option, word,
				     g_strjoinv(", ", (char **)words));
	return index;
}

static void set_parent(struct report *report, const char *pattern)
{
	GError *err = NULL;

	g_clear_pointer(&report->view.parent, g_regex_unref);
	report->view.parent = g_regex_new(pattern, G_REGEX_RAW, 0, &err);
	if (!report->view.parent)
		command__usage_error("--parent: %s", err->message);
}

static void add_sort_keys(struct report *report, const char *keys)
{
	GError *err = NULL;

	if (!sort_order__add(&report->view.order, keys, &err))
		command__usage_error("--sort: %s", err->message);
}

static void parse_widths(struct text_options *text, const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, ",", MAX_FIELDS);

	for (int i = 0; words[i]; i++)
		text->widths[i] = command__number("-w", words[i], 0, MAX_COLUMN_WIDTH);
}

static bool parse_layout_option(struct report *report, int key, const char *arg)
{
	struct text_options *text = &report->view.text;
	g_autofree char *earlier = key == 'F' ? report->fields : NULL;

	if (key == 'F')
		report->fields = g_strjoin(",", earlier ?: "", arg, NULL);
	else if (key == 'w')
		parse_widths(text, arg);
	else if (key == 'H')
		text->hierarchy = true;
	else if (key == 'v')
		text->verbose = text->full_paths = true;
	else
		return false;
	text->abridge = false;
	return true;
}

static bool parse_text_option(struct report *report, int key, const char *arg)
{
	struct text_options *text = &report->view.text;

	switch (key) {
	case OPT_JSON:
		report->view.json = true;
		break;
	case 's':
		sort_order__release(&report->view.order);
		add_sort_keys(report, arg);
		text->abridge = false;
		break;
	case OPT_PERCENT_LIMIT:
		text->percent_limit = command__percent("--percent-limit", arg);
		if (!report->threshold_given)
			text->chains.threshold = text->percent_limit;
		text->abridge = false;
		break;
	case OPT_PERCENTAGE:
		text->relative = parse_word("--percentage", arg, WORDS("absolute", "relative"));
		break;
	case 'n':
		text->show_samples = true;
		break;
	case OPT_SHOW_PERIOD:
		text->show_period = true;
		break;
	case 't':
		if (!*arg || !strcmp(arg, "."))
			command__usage_error("-t: '%s' cannot be the separator", arg);
		text->separator = arg;
		text->abridge = false;
		break;
	case OPT_FULL_PATHS:
		text->full_paths = true;
		break;
	case 'q':
		text->quiet = true;
		text->abridge = false;
		break;
	case OPT_GROUP:
	case OPT_NO_GROUP:
		report->view.group = key == OPT_GROUP ? CHOSEN_YES : CHOSEN_NO;
		break;
	case 'p':
		set_parent(report, arg);
		break;
	case 'x':
		report->view.only_with_parent = true;
		break;
	case 'U':
		report->view.only_named = true;
		break;
	case 'b':
	case OPT_BRANCH_HISTORY:
		report->view.branch_view = key == 'b' ? BRANCH_PAIRS : BRANCH_HISTORY;
		break;
	case OPT_HEADER:
	case 'I':
		report->header = true;
		report->topology |= key == 'I';
		break;
	case 'T':
		report->thread_counts = true;
		break;
	case 'D':
		report->mode = REPORT_DUMP;
		break;
	case OPT_SHOW_LEVELS:
		text->show_levels = true;
		break;
	case OPT_HEADER_ONLY ... OPT_UNWIND_STATS:
		report->mode = REPORT_HEADER_ONLY + (key - OPT_HEADER_ONLY);
		break;
	default:
		if (!parse_layout_option(report, key, arg))
			return false;
	}
	return report->wants_text = true;
}

static void check_layout(struct report *report)
{
	struct report_view *view = &report->view;
	struct text_options *text = &view->text;
	GError *err = NULL;

	if (view->json && (report->fields || text->hierarchy || text->show_levels ||
			   text->widths[0] || report->thread_counts || report->mode == REPORT_DUMP))
		command__usage_error(
			"--json cannot be combined with options that lay out the text");
	if (text->hierarchy && (report->fields || view->children == CHOSEN_YES))
		command__usage_error("--hierarchy cannot be combined with --fields or --children");
	if (report->fields && !text_options__add_fields(text, report->fields, &view->order, &err))
		command__usage_error("--fields: %s", err->message);
	if (memchr(text->fields, CHILDREN_SHARE, text->nr_fields))
		view->children = CHOSEN_YES;
	else if (text->hierarchy || (report->fields && view->children == UNCHOSEN))
		view->children = CHOSEN_NO;
	if (report->thread_counts && !strcmp(*input__paths(report->input), "-"))
		command__usage_error(
			"-T needs a file, which it reads twice: save the pipe to a file first");
}

void report__check(struct report *report)
{
	const struct sort_key *branch_key;

	check_layout(report);
	branch_key = sort_order__with(&report->view.order, SORT_NEEDS_BRANCHES);
	if (report->web && (report->tui != UNCHOSEN || report->wants_text))
		command__usage_error(
			"--web cannot be combined with --tui, --stdio or options that shape the text");
	if (report->web && !strcmp(report->web, "-"))
		command__usage_error("--web needs a file; export --to html writes to a pipe");
	if (report->with_source && !report->web)
		command__usage_error("--with-source needs --web");
	if (report->tui == CHOSEN_YES && report->wants_text)
		command__usage_error("--tui cannot be combined with options that shape the text");
	if (report->view.json &&
	    (report->header || report->mode == REPORT_HEADER_ONLY || report->mode == REPORT_STATS))
		command__usage_error("--json cannot be combined with --header or --stats");
	if (report->view.json && report->view.group == CHOSEN_YES)
		command__usage_error("--json lists each event by itself, and takes no --group");
	if (branch_key && report->view.branch_view == BRANCH_PAIRS_IF_ANY)
		report->view.branch_view = BRANCH_PAIRS;
	if (branch_key && report->view.branch_view != BRANCH_PAIRS)
		command__usage_error("--sort: %s needs -b", branch_key->name);
	if (!report->view.event && sort_order__has(&report->view.order, SORT_WAKER))
		report->view.event = METRIC_OFF_CPU;
	if (!report->view.parent &&
	    (report->view.only_with_parent || sort_order__has(&report->view.order, SORT_PARENT)))
		set_parent(report, DEFAULT_PARENT);
}

static error_t parse_view_option(int key, char *arg, struct argp_state *state)
{
	struct report *report = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = report->input;
		break;
	case OPT_STDIO:
	case OPT_TUI:
		report->tui = key == OPT_TUI ? CHOSEN_YES : CHOSEN_NO;
		break;
	case OPT_WEB:
		report->web = arg ?: "";
		/* This overrides the setting tui.report. */
		report->tui = UNCHOSEN;
		break;
	case OPT_WITH_SOURCE:
		report->with_source = true;
		break;
	case OPT_COLOUR:
		report->colour = parse_word("--stdio-color", optional_value(arg, state, "always"),
					    WORDS("auto", "never", "always"));
		break;
	case 'e':
		report->view.event = arg;
		break;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		report->view.children = key == OPT_CHILDREN ? CHOSEN_YES : CHOSEN_NO;
		break;
	case 'g':
	case OPT_NO_CALL_GRAPH:
		parse_chains(report, key == 'g' ? optional_value(arg, state, "") : "none");
		report->view.text.abridge = false;
		break;
	case 'G':
		report->view.bottom_up = CHOSEN_NO;
		break;
	case OPT_TIME_QUANTUM:
		report->time_quantum = parse_time_quantum(arg);
		break;
	case OPT_NO_BRANCH_STACK:
		report->view.branch_view = BRANCHES_IGNORED;
		break;
	case OPT_PREFIX_MAP:
		g_ptr_array_add(report->prefix_maps, command__prefix_map(arg));
		break;
	case ARGP_KEY_ARG:
		input__add_further_path(report->input, arg);
		break;
	default:
		return parse_text_option(report, key, arg) ? 0 : ARGP_ERR_UNKNOWN;
	}
	return 0;
}

/* A setting shapes the text if there is any, but asks neither for text nor for all of it. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct report *report = state->input;
	error_t result = parse_view_option(key, arg, state);

	if (!result && command__parses_setting()) {
		report->wants_text = report->threshold_given = false;
		report->view.text.abridge = true;
	}
	return result;
}

/*
 * These options exist only in perf. They are listed so that the parser refuses them, and does not
 * take one for an abbreviation of ours.
 */
#define PERF_ONLY(name, key)                                                                       \
	{                                                                                          \
		name, key, NULL, OPTION_HIDDEN                                                     \
	}
#define PERF_ONLY_LONG(name)                                                                       \
	{                                                                                          \
		name, 0x800 + __COUNTER__, "", OPTION_HIDDEN | OPTION_ARG_OPTIONAL                 \
	}
#define PERF_ONLY_VALUE(name, key)                                                                 \
	{                                                                                          \
		name, key, "", OPTION_HIDDEN | OPTION_ARG_OPTIONAL                                 \
	}

static const struct argp_option perf_only_options[] = {
	PERF_ONLY("modules", 'm'),
	PERF_ONLY_VALUE("vmlinux", 'k'),
	PERF_ONLY_VALUE("disassembler-style", 'M'),
	PERF_ONLY_LONG("asm-raw"),
	PERF_ONLY_LONG("demangle-kernel"),
	PERF_ONLY_LONG("disable-order"),
	PERF_ONLY_LONG("group-sort-idx"),
	PERF_ONLY_LONG("gtk"),
	PERF_ONLY_LONG("ignore-callees"),
	PERF_ONLY_LONG("ignore-vmlinux"),
	PERF_ONLY_LONG("itrace"),
	PERF_ONLY_LONG("mem-mode"),
	PERF_ONLY_LONG("mmaps"),
	PERF_ONLY_LONG("ns"),
	PERF_ONLY_LONG("objdump"),
	PERF_ONLY_LONG("percent-type"),
	PERF_ONLY_LONG("prefix"),
	PERF_ONLY_LONG("prefix-strip"),
	PERF_ONLY_LONG("pretty"),
	PERF_ONLY_LONG("raw-trace"),
	PERF_ONLY_LONG("samples"),
	PERF_ONLY_LONG("show-on-off-events"),
	PERF_ONLY_LONG("show-ref-call-graph"),
	PERF_ONLY_LONG("skip-empty"),
	PERF_ONLY_LONG("socket-filter"),
	PERF_ONLY_LONG("source"),
	PERF_ONLY_LONG("stitch-lbr"),
	PERF_ONLY_LONG("switch-off"),
	PERF_ONLY_LONG("switch-on"),
	PERF_ONLY_LONG("symbol-filter"),
	PERF_ONLY_LONG("tasks"),
	PERF_ONLY_LONG("total-cycles"),
	{},
};

static error_t refuse_option(int key, char *arg, struct argp_state *state)
{
	for (const struct argp_option *option = perf_only_options; option->name; option++) {
		if (option->key == key && key < 0x100)
			command__usage_error("perf's option -%c (--%s) is not supported", key,
					     option->name);
		if (option->key == key)
			command__usage_error("perf's option --%s is not supported", option->name);
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp perf_only_argp = { perf_only_options, refuse_option };
static const struct argp_child children[] = {
	{ &input_argp, 0, "Input:" }, { &selection_argp, 0, "Selection:" }, { &perf_only_argp }, {}
};
const struct argp report_argp = { options, parse_option, NULL,
				  "Show where the cost of a profile lies.", children };

void report__init(struct report *report)
{
	*report = (struct report){
		.input = input__new(),
		.view.text = { .chains.threshold = DEFAULT_THRESHOLD, .abridge = true },
		.view.branch_view = BRANCH_PAIRS_IF_ANY,
		.prefix_maps = g_ptr_array_new_null_terminated(1, NULL, TRUE),
		.time_quantum = DEFAULT_TIME_QUANTUM,
	};
	report->view.read = &report->input->read;
}

void report__release(struct report *report)
{
	input__free(report->input);
	report_view__release(&report->view);
	g_ptr_array_unref(report->prefix_maps);
	g_free(report->fields);
}
