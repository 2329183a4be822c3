// SPDX-License-Identifier: GPL-2.0-only
/* Prints the tree of a recording's processes. */
#include <sys/wait.h>

#include "util/analyze/graph/process-tree.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/ui/text.h"

/* A long chain of processes would otherwise push the commands off the screen. */
#define MAX_INDENTED_DEPTH 32

static double seconds(u64 nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

static char *describe_status(const struct recorded_process *process)
{
	if (process->status < 0)
		return g_strdup(process->end ? "?" : "running");
	if (WIFEXITED(process->status))
		return g_strdup_printf("%d", WEXITSTATUS(process->status));
	return g_strconcat("SIG", sigabbrev_np(WTERMSIG(process->status)) ?: "RT", NULL);
}

static void print_text(FILE *out, const struct profile *profile, const struct process_tree *tree)
{
	fprintf(out,
		"# Times are in seconds. * marks the chain of processes that the end waited for.\n"
		"#\n#    Start      Wall       CPU  With children   Status      Pid    Command\n");
	vec__for_each(node, &tree->nodes) {
		const struct recorded_process *process = node->process;
		g_autofree char *status = describe_status(process);
		g_autofree char *command =
			text__printable(profile->command_lines.at[process->command_line]);

		fprintf(out, "%10.3f%10.3f%10.3f%15.3f%9s%9d  %c %*s%s\n",
			seconds(node->start - tree->start), seconds(node->end - node->start),
			seconds(process->cpu_time), seconds(node->total_cpu_time), status,
			process->pid, node->is_critical ? '*' : ' ',
			2 * MIN(node->depth, MAX_INDENTED_DEPTH), "", command);
	}
}

static void write_node(struct json_writer *json, const struct profile *profile,
		       const struct process_node *node)
{
	const struct recorded_process *process = node->process;

	json__begin_object(json, NULL);
	json__integer(json, "pid", process->pid);
	if (process->parent != NO_ID)
		json__integer(json, "parent", profile->processes.at[process->parent].pid);
	json__count(json, "depth", node->depth);
	json__text(json, "cmdline", profile->command_lines.at[process->command_line]);
	json__count(json, "start", node->start);
	json__count(json, "wall", node->end - node->start);
	json__count(json, "cpu", process->cpu_time);
	json__count(json, "cpu_with_children", node->total_cpu_time);
	json__bool(json, "ended", process->end);
	if (process->status >= 0 && WIFEXITED(process->status))
		json__count(json, "exit_status", WEXITSTATUS(process->status));
	else if (process->status >= 0)
		json__count(json, "signal", WTERMSIG(process->status));
	json__bool(json, "critical", node->is_critical);
	json__end_object(json);
}

bool text__print_processes(FILE *out, const struct profile *profile, bool as_json, GError **err)
{
	AUTO(process_tree) *tree = process_tree__new(profile, err);
	struct json_writer json = { out, .indent = 1 };

	if (!tree)
		return false;
	if (!tree->nodes.nr)
		return fail(err, "the input has no processes: --processes needs a perf recording");
	if (!as_json) {
		print_text(out, profile, tree);
		return true;
	}
	json__begin_object(&json, NULL);
	json__begin_array(&json, "processes");
	vec__for_each(node, &tree->nodes)
		write_node(&json, profile, node);
	json__end_array(&json);
	json__end_object(&json);
	return true;
}
