// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/command.h"

#include "util/base/output.h"
#include "util/base/text.h"
#include "util/sframe-tools/generate.h"
#include "util/sframe-tools/stats.h"
#include "util/sframe-tools/verify.h"
#include "util/symbol/symbol.h"

/* The work on one file. */
struct sframe_job {
	const struct sframe_command *command;
	const char *path;
	char *name;
	struct inspected_file *input;
	struct symbolizer *symbolizer;
	struct findings findings;
};

/* Free the result with g_free(). */
static char *function_name(const struct sframe_job *job, u64 address)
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

static void print_findings(const struct sframe_job *job, FILE *out)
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

static bool dump(struct sframe_job *job, GError **err)
{
	return inspected_file__need_sframe(job->input, err) &&
	       sframe__dump(job->input->sframe, stdout, err);
}

static bool lookup(struct sframe_job *job, GError **err)
{
	AUTO(diag) *diag = diag__new(true);
	AUTO(unwind_tables) *all = unwind_tables__new(diag);
	struct object_tables *tables = unwind_tables__get(all, job->input->object);
	u64 address = job->command->address;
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

static bool stats(struct sframe_job *job, GError **err)
{
	struct sframe_stats gathered;

	if (!inspected_file__read_sframe(job->input, err) ||
	    !sframe_stats__gather(&gathered, job->input, err))
		return false;
	if (job->command->json)
		sframe_stats__write_json(&gathered, job->name, job->command->json);
	else
		sframe_stats__write(&gathered, job->name, stdout);
	return true;
}

static bool verify(struct sframe_job *job, GError **err)
{
	const u64 *bytes = job->findings.bytes;

	if (!inspected_file__verify(job->input, &job->findings, err))
		return false;
	print_findings(job, stdout);
	printf("%s: %" PRIu64 " bytes right", job->name, job->findings.good_bytes);
	for (int kind = 0; kind < FINDING_OMITTED; kind++)
		printf(", %" PRIu64 " %s", bytes[kind], finding_kind__name(kind));
	putchar('\n');
	return !bytes[FINDING_WRONG] ||
	       fail(err, ".sframe has wrong rows: they disagree with .eh_frame");
}

static bool generate(struct sframe_job *job, GError **err)
{
	const struct sframe_command *command = job->command;
	const char *inputs[] = { job->path, NULL };
	AUTO(output) *output = output__open(command->output, 0777, inputs, err);
	g_autofree char *name = text__printable(command->output);
	FILE *report = strcmp(command->output, "-") ? stdout : stderr;

	if (!output ||
	    !inspected_file__generate(job->input, command->version ?: 3, output->file,
				      &job->findings, err) ||
	    !output__commit(output, err))
		return false;
	print_findings(job, report);
	fprintf(report, "%s: %" PRIu64 " bytes of code described, %" PRIu64 " omitted\n", name,
		job->findings.good_bytes, job->findings.bytes[FINDING_OMITTED]);
	return true;
}

static bool (*const actions[NR_SFRAME_ACTIONS])(struct sframe_job *job, GError **err) = {
	[SFRAME_DUMP] = dump,	  [SFRAME_LOOKUP] = lookup,	[SFRAME_STATS] = stats,
	[SFRAME_VERIFY] = verify, [SFRAME_GENERATE] = generate,
};

bool sframe_command__run(const struct sframe_command *command, const char *path, GError **err)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	AUTO(symbolizer) *symbolizer = symbolizer__new(objects);
	struct object *object = object_set__open(objects, path, err);
	AUTO(inspected_file) *input = object ? inspected_file__new(object, err) : NULL;
	g_autofree char *name = text__printable(path);
	struct sframe_job job = { command, path, name, input, symbolizer };
	bool ok = input && actions[command->action](&job, err);

	vec__release(&job.findings.list);
	if (!ok && object)
		g_prefix_error(err, "%s: ", path);
	return ok;
}
