// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/base/output.h"
#include "util/base/text.h"
#include "util/sframe-tools/generate.h"
#include "util/sframe-tools/stats.h"
#include "util/sframe-tools/verify.h"
#include "util/symbol/symbol.h"

enum {
	OPTION_JSON = 256,
	OPTION_VERSION
};

struct request {
	const struct action *action;
	GPtrArray *files;
	u64 address;
	const char *output;
	u8 version;
	bool wants_json;
	struct json_writer *json;
};

/* One file of a request. */
struct job {
	const struct request *request;
	const char *path;
	char *name;
	struct inspected_file *input;
	struct symbolizer *symbolizer;
	struct findings findings;
};

struct action {
	const char *name;
	const char *operands;
	/* 0 for any number of files. */
	unsigned int nr_operands;
	bool (*run)(struct job *job, GError **err);
};

/* Free the result with g_free(). */
static char *function_name(const struct job *job, u64 address)
{
	struct object *object = job->input->object;
	const struct symbol *symbol =
		symbolizer__function(job->symbolizer, object, object__offset(object, address), 0);

	for (u32 i = 0; i < job->input->image->nr_sections; i++) {
		const struct section *section = &job->input->image->sections[i];

		/* All of a PLT's stubs count as one function. */
		if (section->address == address && (section->flags & SHF_EXECINSTR) &&
		    strstr(section->name, "plt"))
			return text__printable(section->name);
	}
	if (symbol && !symbol->unnamed)
		return text__printable(symbol->name);
	return g_strdup_printf("0x%" PRIx64, symbol ? symbol->start : address);
}

static void print_findings(const struct job *job, FILE *out)
{
	vec__for_each(finding, &job->findings.list) {
		g_autofree char *function = function_name(job, finding->function);

		fprintf(out, "%-9s 0x%" PRIx64 "-0x%" PRIx64 " %s",
			finding_kind__name(finding->kind), finding->start, finding->end, function);
		if (finding->sframe.text[0])
			fprintf(out, ": %s, should be %s", finding->sframe.text,
				finding->reference.text);
		else if (finding->reference.text[0])
			fprintf(out, ": %s", finding->reference.text);
		fputc('\n', out);
	}
}

static bool dump(struct job *job, GError **err)
{
	return inspected_file__need_sframe(job->input, err) &&
	       sframe__dump(job->input->sframe, stdout, err);
}

static bool lookup(struct job *job, GError **err)
{
	AUTO(diag) *diag = diag__new(true);
	AUTO(unwind_tables) *all = unwind_tables__new(diag);
	struct object_tables *tables = unwind_tables__get(all, job->input->object);
	u64 address = job->request->address;
	g_autofree char *function = NULL;
	struct lookup found;

	if (!image__code(tables->image, address).bytes.size)
		return fail(err, "0x%" PRIx64 " is not in an executable segment", address);
	lookup__init(&found);
	lookup__find(&found, tables, address, SFRAME_FIRST);
	if (!found.row)
		return fail(err, "no %stable covers 0x%" PRIx64,
			    found.origin == ROW_DAMAGED ? "readable " : "", address);
	function = function_name(job, found.function_start);
	printf("function %s\ntable    %s\nrule     %s\n", function, row_origin__name(found.origin),
	       cfi_row__describe(found.row, tables->arch).text);
	return true;
}

static bool stats(struct job *job, GError **err)
{
	struct sframe_stats gathered;

	if (!inspected_file__read_sframe(job->input, err) ||
	    !sframe_stats__gather(&gathered, job->input, err))
		return false;
	if (job->request->wants_json)
		sframe_stats__write_json(&gathered, job->name, job->request->json);
	else
		sframe_stats__write(&gathered, job->name, stdout);
	return true;
}

static bool verify(struct job *job, GError **err)
{
	const u64 *bytes = job->findings.bytes;

	if (!inspected_file__verify(job->input, &job->findings, err))
		return false;
	print_findings(job, stdout);
	printf("%s: %" PRIu64 " bytes right", job->name, job->findings.good_bytes);
	for (int kind = 0; kind < FINDING_OMITTED; kind++)
		printf(", %" PRIu64 " %s", bytes[kind], finding_kind__name(kind));
	putchar('\n');
	return !bytes[FINDING_WRONG] || fail(err, ".sframe has wrong rows");
}

static bool generate(struct job *job, GError **err)
{
	const struct request *request = job->request;
	const char *inputs[] = { job->path, NULL };
	AUTO(output) *output = output__open(request->output, 0777, inputs, err);
	g_autofree char *name = text__printable(request->output);
	FILE *report = strcmp(request->output, "-") ? stdout : stderr;

	if (!output ||
	    !inspected_file__generate(job->input, request->version ?: 3, output->file,
				      &job->findings, err) ||
	    !output__commit(output, err))
		return false;
	print_findings(job, report);
	fprintf(report, "%s: %" PRIu64 " bytes of code described, %" PRIu64 " omitted\n", name,
		job->findings.good_bytes, job->findings.bytes[FINDING_OMITTED]);
	return true;
}

static const struct action actions[] = {
	{ "dump", "FILE", 1, dump },
	{ "lookup", "FILE ADDRESS", 2, lookup },
	{ "stats", "FILE...", 0, stats },
	{ "verify", "FILE...", 0, verify },
	{ "generate", "FILE -o OUTPUT", 1, generate },
};

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(actions); i++)
		if (!strcmp(actions[i].name, name))
			return &actions[i];
	command__usage_error("sframe takes one of dump, lookup, stats, verify and generate");
}

static u64 parse_address(const char *text)
{
	u64 address;

	if (!g_ascii_string_to_unsigned(text + (g_ascii_strncasecmp(text, "0x", 2) ? 0 : 2), 16, 0,
					UINT64_MAX, &address, NULL))
		command__usage_error("'%s' is not a hexadecimal address", text);
	return address;
}

static void check_request(struct request *request)
{
	const struct action *action = request->action ?: find_action(NULL);
	unsigned int count = request->files->len;

	if (!count || (action->nr_operands && count != action->nr_operands) ||
	    (action->run == generate && !request->output))
		command__usage_error("sframe %s takes %s", action->name, action->operands);
	if (request->wants_json && action->run != stats)
		command__usage_error("--json is for sframe stats");
	if ((request->output || request->version) && action->run != generate)
		command__usage_error("--output and --version are for sframe generate");
	if (action->run == lookup)
		request->address = parse_address(g_ptr_array_steal_index(request->files, 1));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == 'o')
		request->output = arg;
	else if (key == OPTION_VERSION)
		request->version = command__number("--version", arg, 2, 3);
	else if (key == OPTION_JSON)
		request->wants_json = true;
	else if (key == ARGP_KEY_ARG && request->action)
		g_ptr_array_add(request->files, arg);
	else if (key == ARGP_KEY_ARG)
		request->action = find_action(arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static bool run_on_file(const struct request *request, const char *path, GError **err)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	AUTO(symbolizer) *symbolizer = symbolizer__new(objects);
	struct object *object = object_set__open(objects, path, err);
	AUTO(inspected_file) *input = object ? inspected_file__new(object, err) : NULL;
	g_autofree char *name = text__printable(path);
	struct job job = { request, path, name, input, symbolizer };
	bool ok = input && request->action->run(&job, err);

	vec__release(&job.findings.list);
	if (!ok && object)
		g_prefix_error(err, "%s: ", path);
	return ok;
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "json", OPTION_JSON, NULL, 0, "stats: write JSON" },
			{ "output", 'o', "OUTPUT", 0, "generate: the copy to write" },
			{ "version", OPTION_VERSION, "2|3", 0,
			  "generate: the version of SFrame (default 3)" },
			{},
		},
	.parser = parse_option,
	.args_doc = "dump FILE\nlookup FILE ADDRESS\nstats FILE...\nverify FILE...\n"
		    "generate FILE -o OUTPUT",
	.doc = "Inspect, check and add the SFrame tables of ELF files.",
};

static int sframe(int argc, char **argv)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	struct json_writer json = { stdout, .indent = 2, .digits = 6 };
	struct request request = { .files = files, .json = &json };
	int status = EXIT_SUCCESS;

	command__parse(&parser, argc, argv, &request);
	check_request(&request);
	if (request.wants_json)
		json__begin_array(&json, NULL);
	for (unsigned int i = 0; i < files->len; i++) {
		g_autoptr(GError) err = NULL;

		if (!run_on_file(&request, files->pdata[i], &err))
			status = command__fail(err);
	}
	if (request.wants_json)
		json__end_array(&json);
	return status;
}
DEFINE_COMMAND(sframe, "sframe", "Inspect, check and generate SFrame tables");
