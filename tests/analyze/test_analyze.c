// SPDX-License-Identifier: GPL-2.0-only
/* Properties of frame keys, trees and graphs on seeded random profiles, against brute force. */
#include <criterion/criterion.h>

#include "util/analyze/graph/branch-counts.h"

#include "util/ui/text.h"

#define NR_SEEDS 12
#define NR_SITES 60
#define NR_SAMPLES 150
#define MAX_DEPTH 7

/* Few values in each field, so that frames agree in some fields and differ in others. */
struct test_site {
	int dso, function, address, file, line, inline_depth, cycles;
};

struct random_sample {
	struct test_site sites[MAX_DEPTH];
	int depth, thread;
	u64 period;
};

static struct test_site random_site(GRand *rand)
{
	struct test_site site = { g_rand_int_range(rand, 0, 3), g_rand_int_range(rand, 0, 3),
				  g_rand_int_range(rand, 0, 3), g_rand_int_range(rand, 0, 2),
				  g_rand_int_range(rand, 0, 3), !g_rand_int_range(rand, 0, 4),
				  g_rand_int_range(rand, 0, 3) };

	return site;
}

static void random_samples(u32 seed, struct random_sample *samples)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct test_site sites[NR_SITES];

	for (int i = 0; i < NR_SITES; i++)
		sites[i] = random_site(rand);
	for (struct random_sample *sample = samples; sample < samples + NR_SAMPLES; sample++) {
		sample->depth = g_rand_int_range(rand, 1, MAX_DEPTH + 1);
		sample->thread = g_rand_int_range(rand, 0, 3);
		sample->period = g_rand_int_range(rand, 1, 4);
		for (int i = 0; i < sample->depth; i++)
			sample->sites[i] = sites[g_rand_int_range(rand, 0, MIN(4 << i, NR_SITES))];
	}
}

/* Two of the objects have the same base name. */
static u32 add_site(struct profile *profile, struct test_site site)
{
	static const char *const paths[] = { "/a/libx.so", "/b/libx.so", "/a/liby.so" };
	static const char *const names[] = { "f", "g", "h" }, *const files[] = { "a.c", "b.c" };
	struct function function = {
		.name = profile__string(profile, names[site.function]),
		.dso = profile__add_dso(profile, &(struct dso){ .path = paths[site.dso] }),
		.flags = site.inline_depth ? FUNCTION_INLINED : 0,
	};
	struct branch_end branch = { .cycles = site.cycles, .flags = BRANCH_SOURCE };
	struct frame frame = { .address = site.address,
			       .file = profile__string(profile, files[site.file]),
			       .line = site.line,
			       .function = profile__add_function(profile, &function),
			       .inline_depth = site.inline_depth,
			       .branch = profile__add_branch(profile, &branch) };

	return profile__add_frame(profile, &frame);
}

static struct profile *profile_of(const struct random_sample *samples)
{
	struct profile *profile = profile__new();

	profile__add_metric(profile, &(struct metric){ .name = "event", .sampled = true });
	profile->has_stacks = true;
	for (const struct random_sample *sample = samples; sample < samples + NR_SAMPLES;
	     sample++) {
		struct context context = { profile__string(profile,
							   sample->thread ? "work" : "main"),
					   .pid = 1, .tid = 1 + sample->thread };
		u32 stack = EMPTY_STACK;

		for (int i = 0; i < sample->depth; i++)
			stack = profile__add_stack(profile, stack,
						   add_site(profile, sample->sites[i]));
		profile__add_cost(
			profile, 0,
			profile__add_row(profile, stack, profile__add_context(profile, &context)),
			(struct cost){ sample->period, 1 });
	}
	return profile;
}

static struct profile *random_profile(u32 seed)
{
	struct random_sample samples[NR_SAMPLES];

	random_samples(seed, samples);
	return profile_of(samples);
}

static int sign(int order)
{
	return COMPARE(order, 0);
}

/* An order is total exactly when the number of lesser items ranks every pair as it does. */
static void check_total_order(const struct profile *profile, enum key_kind kind)
{
	AUTO(keys) *keys = keys__new(profile, kind, NULL);
	u32 nr = profile->frames.nr, wrong = 0;
	g_autofree u32 *ranks = g_new0(u32, nr);

	for (u32 a = 0; a < nr; a++)
		for (u32 b = 0; b < nr; b++)
			ranks[a] += frame__compare_keys(profile, kind, b, a) < 0;
	for (u32 a = 0; a < nr; a++) {
		for (u32 b = 0; b < nr; b++) {
			int order = sign(frame__compare_keys(profile, kind, a, b));

			wrong += order != COMPARE(ranks[a], ranks[b]);
			wrong += order !=
				 sign(keys__compare(keys, keys->of_frame[a], keys->of_frame[b]));
			wrong += !order != (keys->of_frame[a] == keys->of_frame[b]);
			wrong += !order &&
				 profile__dso_of(profile, a) != profile__dso_of(profile, b);
			wrong += !frame__compare(profile, a, b) != (a == b);
		}
	}
	cr_assert_eq(wrong, 0, "key kind %d", kind);
}

Test(analyze, frame_order_is_total_and_keeps_objects_apart)
{
	for (u32 seed = 0; seed < NR_SEEDS; seed++) {
		AUTO(profile) *profile = random_profile(seed);

		for (enum key_kind kind = KEY_FUNCTION; kind <= KEY_FUNCTION_LINE; kind++)
			check_total_order(profile, kind);
	}
}

/* @variant picks the sort keys, the direction, the chain key and the layout. */
static char *report_of(struct profile *profile, u32 variant)
{
	static const char *const orders[] = { "comm,dso,sym", "tid,srcline", "dso", "sym,srcfile" };
	struct text_options text = { .chains = { .mode = variant & 16 ? CHAIN_FOLDED : CHAIN_GRAPH,
						 .key = variant % 3,
						 .bottom_up = variant & 4 } };
	struct sort_order order = {};
	struct table_options options = { &order, .children = variant & 8, .trees = true };
	AUTO(report_table) *table = NULL;
	char *report;
	size_t size;
	FILE *out = open_memstream(&report, &size);

	profile->branch_view = variant % 5 ? BRANCHES_IGNORED : BRANCH_HISTORY;
	sort_order__add(&order, orders[variant % 4], NULL);
	table = report_table__new(profile, (struct id_range){ &(u32){ 0 }, 1 }, &options, NULL);
	cr_assert(text__print_table(out, table, &text, NULL));
	fclose(out);
	return report;
}

Test(analyze, report_does_not_depend_on_the_order_of_samples)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct random_sample samples[NR_SAMPLES];

	for (u32 variant = 0; variant < 96; variant++) {
		AUTO(profile) *first = NULL, *second = NULL;
		g_autofree char *expected = NULL, *shuffled = NULL;

		random_samples(variant, samples);
		first = profile_of(samples);
		for (int i = NR_SAMPLES - 1; i > 0; i--) {
			int other = g_rand_int_range(rand, 0, i + 1);
			struct random_sample moved = samples[i];

			samples[i] = samples[other];
			samples[other] = moved;
		}
		second = profile_of(samples);
		expected = report_of(first, variant);
		shuffled = report_of(second, variant);
		cr_assert_gt(strlen(expected), 2000);
		cr_assert_str_eq(expected, shuffled, "variant %u", variant);
	}
}

/* The frames of @stack, outermost first, or with @bottom_up innermost first. */
static u32 frames_of(const struct profile *profile, u32 stack, bool bottom_up, u32 *frames)
{
	u32 nr = 0;

	for (u32 at = stack; at; at = profile->stacks.at[at].parent)
		nr++;
	for (u32 i = 0; stack; i++, stack = profile->stacks.at[stack].parent)
		frames[bottom_up ? i : nr - 1 - i] = profile->stacks.at[stack].frame;
	return nr;
}

/* The cost of the stacks that hold @caller, and directly under it @callee unless that is NO_ID. */
static u64 cost_through(const struct slice *slice, const struct keys *keys, u32 caller, u32 callee)
{
	u64 sum = 0;

	vec__for_each(row, &slice->rows) {
		u32 frames[MAX_DEPTH], nr = frames_of(slice->profile, row->stack, false, frames);
		bool found = false;

		for (u32 i = 0; i < nr; i++)
			found |= keys->of_frame[frames[i]] == caller &&
				 (callee == NO_ID ||
				  (i + 1 < nr &&
				   slice->profile->frames.at[frames[i + 1]].function == callee));
		sum += found ? row->cost.value : 0;
	}
	return sum;
}

Test(analyze, graph_counts_recursion_once)
{
	for (u32 seed = 0; seed < NR_SEEDS; seed++) {
		AUTO(profile) *profile = random_profile(seed);
		AUTO(slice) *slice = slice__new(profile, 0, NULL, 0, NULL);
		AUTO(cost_graph) *graph = cost_graph__new(slice, seed % 4, NULL);
		u64 self = 0, innermost = 0;

		vec__for_each(key, &graph->order) {
			self += graph->nodes[*key].self.value;
			innermost += graph->nodes[*key].innermost.value;
			cr_assert_eq(graph->nodes[*key].inclusive.value,
				     cost_through(slice, graph->keys, *key, NO_ID));
		}
		vec__for_each(call, &graph->calls)
			cr_assert_eq(call->cost.value,
				     cost_through(slice, graph->keys, call->caller, call->callee));
		cr_assert(self == slice->total.value && innermost == self);
	}
}

struct expected_node {
	u64 total, self, cycles;
};

static struct expected_node expect_node(const struct slice *slice, const struct call_tree *tree,
					u32 id)
{
	const struct profile *profile = slice->profile;
	u32 depth = tree->nodes.at[id].depth, function = tree->options.function;
	struct expected_node expected = {};

	vec__for_each(row, &slice->rows) {
		u32 frames[MAX_DEPTH] = {}, start = 0, node = id;
		u32 nr = frames_of(profile, row->stack, tree->options.bottom_up, frames);

		while (function != NO_ID && start < nr &&
		       profile->frames.at[frames[start]].function != function)
			start++;
		if (start + depth > nr)
			continue;
		while (node != TREE_ROOT &&
		       tree->nodes.at[node].key ==
			       tree->keys->of_frame[frames[start + tree->nodes.at[node].depth - 1]])
			node = tree->nodes.at[node].parent;
		if (node != TREE_ROOT)
			continue;
		expected.total += row->cost.value;
		expected.self += start + depth == nr ? row->cost.value : 0;
		expected.cycles +=
			row->cost.samples *
			profile->branches.at[profile->frames.at[frames[start + depth - 1]].branch]
				.cycles;
	}
	return expected;
}

Test(analyze, trees_hold_the_costs_and_branch_counts_of_their_paths)
{
	for (u32 seed = 0; seed < NR_SEEDS; seed++) {
		AUTO(profile) *profile = random_profile(seed);
		AUTO(slice) *slice = slice__new(profile, 0, NULL, 0, NULL);
		AUTO(forest) *forest = forest__new(slice, NULL);
		AUTO(keys) *keys = keys__new(profile, seed % 3, NULL);
		struct tree_options options = { seed & 1, seed & 2 ? 1 : NO_ID };
		AUTO(call_tree) *tree = call_tree__new(forest, keys, &options, NULL);

		AUTO(keys) *functions = keys__new(profile, KEY_FUNCTION, NULL);

		for (u32 node = 0; node < tree->nodes.nr; node++)
			cr_assert(call_tree__expand(tree, node, NULL));
		cr_assert_eq(tree->nodes.at[TREE_ROOT].total.value,
			     seed & 2 ? cost_through(slice, functions, 1, NO_ID) :
					slice->total.value);
		cr_assert_gt(tree->nodes.nr, 3);
		for (u32 id = 1; id < tree->nodes.nr; id++) {
			struct expected_node expected = expect_node(slice, tree, id);

			cr_assert_eq(tree->nodes.at[id].total.value, expected.total);
			cr_assert_eq(tree->nodes.at[id].ending.value, expected.self);
			cr_assert_eq(call_tree__branch_counts(tree, id).cycles, expected.cycles);
		}
	}
}

static struct profile *edge_profile(void)
{
	struct profile *profile = profile__new();

	profile__add_metric(profile, &(struct metric){ .name = "Ir" });
	return profile;
}

static u32 numbered_frame(struct profile *profile, u32 number)
{
	g_autofree char *name = g_strdup_printf("f%u", number);
	struct function function = { .name = profile__string(profile, name) };

	return profile__add_frame(
		profile, &(struct frame){ .function = profile__add_function(profile, &function) });
}

static void add_self(struct profile *profile, u32 number, u64 value)
{
	u32 stack = profile__add_stack(profile, EMPTY_STACK, numbered_frame(profile, number));

	profile__add_cost(profile, 0, profile__add_row(profile, stack, UNKNOWN_ID),
			  (struct cost){ value, value });
}

static void add_call(struct profile *profile, u32 caller, u32 callee, u64 value)
{
	struct edge edge = { .site = numbered_frame(profile, caller), .calls = 1 };

	edge.target = numbered_frame(profile, callee);
	profile__add_edge_cost(profile, 0, profile__add_edge(profile, &edge), value);
}

/* Returns the number of stacks that the estimate took. */
static u32 check_edges(struct profile *profile)
{
	AUTO(slice) *exact = slice__new(profile, 0, NULL, 0, NULL);
	AUTO(slice) *estimated = slice__new(profile, 0, NULL, SLICE_STACKS, NULL);
	AUTO(cost_graph) *graph = cost_graph__new(exact, KEY_FUNCTION, NULL);
	AUTO(cost_graph) *estimate = cost_graph__new(estimated, KEY_FUNCTION, NULL);
	u32 wrong = 0;

	cr_assert(estimated->estimated && !exact->estimated);
	cr_assert_eq(estimated->total.value, profile->metrics.at[0].total_value);
	vec__for_each(function, &graph->order) {
		const struct graph_node *node = &graph->nodes[*function];

		wrong += estimate->nodes[*function].self.value != node->self.value;
		wrong += node->inclusive.value > exact->total.value;
		wrong += node->inclusive.value < node->self.value;
	}
	vec__for_each(call, &graph->calls)
		wrong += call->cost.value > exact->total.value;
	cr_assert_eq(wrong, 0);
	return profile->stacks.nr;
}

Test(analyze, any_edges_stay_within_the_total_and_estimates_keep_self_costs)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);

	for (int round = 0; round < 100; round++) {
		AUTO(profile) *profile = edge_profile();
		int nr = g_rand_int_range(rand, 1, 25), scale = round % 56;

		for (int i = 0; i < nr; i++)
			add_self(profile, i, (u64)g_rand_int_range(rand, !i, 10) << scale);
		for (int i = 0; i < 2 * nr; i++)
			add_call(profile, g_rand_int_range(rand, 0, nr),
				 g_rand_int_range(rand, 0, nr),
				 (u64)g_rand_int_range(rand, 0, 30) << scale);
		check_edges(profile);
	}
}

Test(analyze, exponentially_many_paths_give_a_bounded_estimate)
{
	AUTO(profile) *profile = edge_profile();
	const u64 total = UINT64_C(1) << 50;

	for (u32 top = 0; top < 3 * 30; top += 3) {
		for (u32 side = 1; side <= 2; side++) {
			add_call(profile, top, top + side, total / 2);
			add_call(profile, top + side, top + 3, total / 2);
		}
	}
	add_self(profile, 3 * 30, total);
	cr_assert_lt(check_edges(profile), 1500000);
}

Test(analyze, a_cycle_of_many_functions_needs_no_deep_recursion)
{
	AUTO(profile) *profile = edge_profile();
	const u32 nr = 100000;

	for (u32 i = 0; i < nr; i++) {
		add_self(profile, i, 1);
		add_call(profile, i, (i + 1) % nr, nr);
	}
	cr_assert_lt(check_edges(profile), 3 * nr);
}

static u32 add_function(struct profile *profile, const char *path, const char *name, u64 start,
			u32 flags)
{
	struct function function = { .name = profile__string(profile, name),
				     .start = start,
				     .dso = profile__add_dso(profile,
							     &(struct dso){ .path = path }),
				     .flags = flags };

	return profile__add_function(profile, &function);
}

Test(analyze, functions_are_found_by_the_closest_name)
{
	AUTO(profile) *profile = profile__new();
	u32 plain = add_function(profile, "/x/app", "run", 0x10, 0);
	u32 inlined = add_function(profile, "/x/app", "run", 0, FUNCTION_INLINED);
	u32 method = add_function(profile, "/x/app", "ns::Job<a::step>::start(int)", 0x20, 0);

	add_function(profile, "/x/app", "Job::run", 0x30, 0);
	cr_assert_eq(functions__find(profile, "run", NULL), plain);
	cr_assert_eq(functions__find(profile, "run (inlined)", NULL), inlined);
	cr_assert_eq(functions__find(profile, "start", NULL), method);
	cr_assert_eq(functions__find(profile, "app:ns::Job<a::step>::start", NULL), method);
	cr_assert_eq(functions__find(profile, "step", NULL), NO_ID);
	cr_assert_eq(functions__find(profile, "ru", NULL), NO_ID);
}

Test(analyze, dots_end_namespaces_only_in_languages_that_have_such_names)
{
	const struct {
		u32 flags;
		const char *name, *fits, *does_not_fit;
	} cases[] = {
		{ FUNCTION_DOTTED, "JSONDecoder.raw_decode", "raw_decode", "decode" },
		{ FUNCTION_DOTTED, "_make.<locals>._encode", "_encode", "<locals>" },
		{ FUNCTION_DOTTED, "Cache.cold", "cold", "Cache" },
		{ FUNCTION_DOTTED, "javac.comp.Attr.attribTree", "app:Attr.attribTree",
		  "comp.Attr" },
		{ FUNCTION_DOTTED, "runtime.(*mheap).alloc", "alloc", "mheap" },
		{ FUNCTION_DOTTED, "go/printer.Fprint", "printer.Fprint", "printer" },
		{ FUNCTION_DOTTED, "slices.Sort[go.shape.int]", "Sort[go.shape.int]", "int]" },
		{ FUNCTION_DOTTED, "main.init.0", "init.0", "0" },
		{ 0, "foo.cold", "foo.cold", "cold" },
		{ 0, "foo.part.0", "foo.part.0", "0" },
		{ 0, "foo.avx2", "foo.avx2", "avx2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(profile) *profile = profile__new();
		u32 id = add_function(profile, "/x/app", cases[i].name, 0, cases[i].flags);

		cr_expect_eq(functions__find(profile, cases[i].fits, NULL), id, "%s",
			     cases[i].name);
		cr_expect_eq(functions__find(profile, cases[i].does_not_fit, NULL), NO_ID, "%s",
			     cases[i].name);
	}
}

Test(analyze, a_dotted_name_takes_no_spelling_from_native_code)
{
	AUTO(profile) *profile = profile__new();
	u32 native = add_function(profile, "/x/app", "Job::run", 0, FUNCTION_INLINED);

	add_function(profile, "[java]", "Job.run", 0, FUNCTION_DOTTED);
	cr_assert_eq(functions__find(profile, "run", NULL), native);
}

Test(analyze, each_candidate_of_an_ambiguous_name_can_be_typed_back)
{
	AUTO(profile) *profile = profile__new();
	u32 ids[] = { add_function(profile, "/a/lib.so", "init", 0x10, 0),
		      add_function(profile, "/a/lib.so", "init", 0x20, 0),
		      add_function(profile, "/b/lib.so", "init", 0x10, 0),
		      add_function(profile, "/b/other.so", "init", 0x10, 0) };
	g_autoptr(GError) err = NULL;
	g_auto(GStrv) parts = NULL;

	cr_assert_eq(functions__find(profile, "init", &err), NO_ID);
	parts = g_strsplit(err->message, "'", -1);
	cr_assert_eq(g_strv_length(parts), 3 + 2 * ARRAY_SIZE(ids), "%s", err->message);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		cr_assert_eq(functions__find(profile, parts[3 + 2 * i], NULL), ids[i], "%s",
			     err->message);
}
