// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "arch/arch.h"
#include "util/base/embed.h"
#include "util/bpf/btf-cache.h"
#include "util/bpf/cache.h"
#include "util/bpf/safety.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* Another thread may be changing the mappings while they are searched. */
#define IDENTIFY_ATTEMPTS 3

EMBED_BYTES(embedded_object, BPF_OBJECT);

/* With G_MESSAGES_DEBUG=all, this shows the verifier's log. */
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level == LIBBPF_WARN)
		g_logv("libbpf", G_LOG_LEVEL_DEBUG, format, arguments);
	return 0;
}

struct bpf_object *bpf_code__open(const u8 *start, const u8 *end, const char *types)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "perfsf",
		    .btf_custom_path = types);

	libbpf_set_print(log_libbpf);
	return bpf_object__open_mem(start, end - start, &options);
}

bool bpf_code__explain_refusal(GError **err)
{
	if (errno == EPERM)
		return fail(
			err,
			"loading BPF programs is not permitted: it takes root, or CAP_BPF and CAP_PERFMON");
	if (errno == ENOSYS)
		return fail(err, "the kernel was built without BPF (CONFIG_BPF_SYSCALL)");
	if (access(KERNEL_BTF, R_OK))
		return fail(err, "the kernel has no " KERNEL_BTF " (CONFIG_DEBUG_INFO_BTF)");
	return fail_errno(err,
			  "the kernel refused the BPF program, which needs Linux 6.1 or later");
}

static bool resize_map(struct bpf_code *code, const char *name, u32 entries)
{
	return !bpf_map__set_max_entries(bpf_object__find_map_by_name(code->object, name), entries);
}

static bool describe_machine(struct bpf_code *code, struct bpf_needs needs)
{
	const struct machine_facts facts = {
		.page_size = getpagesize(),
		.signature_mask = arch__host_signature_mask(),
		.nr_cpus = code->nr_cpus,
		.first_wake_output = code->first_wake_output,
		.reads_scripts = !needs.no_scripts,
	};

	return !bpf_map__set_initial_value(
		bpf_object__find_map_by_name(code->object, MACHINE_SECTION), &facts, sizeof(facts));
}

static bool want_program(const struct bpf_code *code, const char *name, bool is_wanted)
{
	return !bpf_program__set_autoload(bpf_object__find_program_by_name(code->object, name),
					  is_wanted);
}

static int program_fd(const struct bpf_code *code, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(code->object, name));
}

static bool load_object(struct bpf_code *code, struct bpf_needs needs, const char *types,
			GError **err)
{
	int nr_cpus = libbpf_num_possible_cpus();

	if (nr_cpus <= 0)
		return fail_errno(err, "cannot count the CPUs");
	code->nr_cpus = nr_cpus;
	code->first_wake_output = needs.for_wakes ? needs.nr_events * nr_cpus : 0;
	code->object = bpf_code__open(embedded_object, embedded_object_end, types);
	if (!code->object || !describe_machine(code, needs) ||
	    !resize_map(code, "walks", nr_cpus * (1 + needs.for_wakes)) ||
	    !resize_map(code, "watched", needs.for_wakes ? WATCHED_SLOTS : 1) ||
	    !want_program(code, "perfsf_wake", needs.for_wakes) ||
	    !resize_map(code, "script_walks", nr_cpus) ||
	    !want_program(code, "perfsf_tracepoint", needs.for_probes) ||
	    !want_program(code, "perfsf_probe", needs.for_probes) ||
	    !resize_map(code, "outputs", nr_cpus * (needs.nr_events + 1)) ||
	    bpf_object__load(code->object))
		return bpf_code__explain_refusal(err);
	code->unwind = program_fd(code, "perfsf_unwind");
	code->identify = program_fd(code, "perfsf_identify");
	code->change = program_fd(code, "perfsf_change");
	code->tracepoint = program_fd(code, "perfsf_tracepoint");
	code->probe = program_fd(code, "perfsf_probe");
	code->wake = program_fd(code, "perfsf_wake");
	code->requests = bpf_object__find_map_fd_by_name(code->object, "requests");
	code->outputs = bpf_object__find_map_fd_by_name(code->object, "outputs");
	return true;
}

/* A user who may load no program is spared the work on the kernel's types. */
static bool load_with_types(struct bpf_code *code, struct bpf_needs needs, GError **err)
{
	const struct bytes program = { embedded_object, embedded_object_end - embedded_object };
	g_autofree char *path = NULL;
	int types = -1;
	bool loaded;

	libbpf_set_print(log_libbpf);
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_PERF_EVENT, NULL) == 1) {
		code->cache = bpf_cache__open();
		types = btf_cache__open(code->cache, program);
	}
	if (types < 0)
		return load_object(code, needs, NULL, err);
	/* Without /proc, libbpf reads all of the kernel's types. */
	path = g_strdup_printf("/proc/self/fd/%d", types);
	loaded = load_object(code, needs, access(path, R_OK) ? NULL : path, err);
	close(types);
	return loaded;
}

struct bpf_code *bpf_code__load(struct bpf_needs needs, GError **err)
{
	AUTO(bpf_code) *code = g_new0(struct bpf_code, 1);
	const struct arch *host = arch__find(NULL);

	code->cache = -1;
	g_mutex_init(&code->change_lock);
	if ((host != &arch_x86_64 && host != &arch_arm64) || HOST_BIG_ENDIAN) {
		fail(err, "the BPF program unwinds only x86-64 and little-endian AArch64");
		return NULL;
	}
	if (!bpf_safety__check(err) || !load_with_types(code, needs, err))
		return NULL;
	if (!bpf_code__identify(code, embedded_object, &code->own_file)) {
		fail(err,
		     "this kernel keeps its mappings in a form that the BPF program cannot read: use --unwinder user");
		return NULL;
	}
	return g_steal_pointer(&code);
}

void bpf_code__free(struct bpf_code *code)
{
	bpf_object__close(code->object);
	if (code->cache >= 0)
		close(code->cache);
	g_mutex_clear(&code->change_lock);
	g_free(code);
}

bool bpf_code__change(struct bpf_code *code, enum changed_map map, enum map_action action,
		      const void *key, const void *value)
{
	struct map_change change = { map, action, (uintptr_t)key, (uintptr_t)value };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &change, .ctx_size_in = sizeof(change));
	int result;

	g_mutex_lock(&code->change_lock);
	result = bpf_prog_test_run_opts(code->change, &run) ?: (int)run.retval;
	g_mutex_unlock(&code->change_lock);
	errno = -result;
	return !result;
}

bool bpf_code__identify(const struct bpf_code *code, const void *address, struct file_key *key)
{
	struct identity_query query = { .address = (uintptr_t)address };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &query, .ctx_size_in = sizeof(query));

	for (int attempt = 0; attempt < IDENTIFY_ATTEMPTS; attempt++)
		if (!bpf_prog_test_run_opts(code->identify, &run) && !run.retval) {
			*key = query.file;
			return true;
		}
	return false;
}
