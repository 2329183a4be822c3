// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/unwinder.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/arch.h"
#include "util/base/cursor.h"
#include "util/object/needed.h"
#include "util/bpf/tables.h"

/* The kernel fills these fields in the same way for any event, or the program passes them on. */
#define REPRODUCIBLE_FIELDS                                                                        \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |                \
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |                  \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_CODE_PAGE_SIZE)

/* The id, the thread, the time and the CPU come before a report. */
#define REPORT_ID_WORDS 4

_Static_assert(BPF_WALK_WHOLE == WALK_WHOLE && BPF_WALK_TOO_DEEP == WALK_TOO_DEEP &&
		       BPF_WALK_FRAME_POINTER == WALK_FRAME_POINTER &&
		       BPF_WALK_RUNTIME == WALK_RUNTIME && BPF_WALK_SOURCES == NR_WALK_SOURCES,
	       "the program's numbers are those of walk.h");

struct bpf_unwinder {
	struct bpf_code *code;
	struct bpf_tables *tables;
	/* The descriptors in the program's map of outputs, or -1. */
	int *outputs;
	u32 nr_outputs;
	u32 nr_prepared;
	/* Closing this detaches the program for wake-ups. It is 0 until that is attached. */
	int wakes;
};

bool bpf_unwinder__is_probe(const struct perf_event_attr *attr)
{
	static const char *const pmus[] = { "kprobe", "uprobe" };

	for (size_t i = 0; attr->type >= PERF_TYPE_MAX && i < ARRAY_SIZE(pmus); i++) {
		g_autofree char *path =
			g_strdup_printf("/sys/bus/event_source/devices/%s/type", pmus[i]);
		g_autofree char *type = NULL;

		if (g_file_get_contents(path, &type, NULL, NULL) &&
		    strtoul(type, NULL, 10) == attr->type)
			return true;
	}
	return attr->type == PERF_TYPE_TRACEPOINT;
}

const char *bpf_unwinder__obstacle(const struct perf_event_attr *attr)
{
	if (bpf_unwinder__is_probe(attr))
		return "a BPF program on a tracepoint or probe could hide it from other consumers";
	if (attr->sample_type & PERF_SAMPLE_READ)
		return "a BPF program cannot pass on the counter values of leader sampling";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "a BPF program cannot pass on branch stacks";
	if (attr->precise_ip)
		return "a BPF program cannot pass on the state of a precise event";
	if (attr->sample_type & ~(u64)REPRODUCIBLE_FIELDS)
		return "a BPF program cannot pass on all of the sample's fields";
	return NULL;
}

struct bpf_unwinder *bpf_unwinder__new(struct bpf_needs needs, struct diag *diag, GError **err)
{
	AUTO(bpf_unwinder) *unwinder = g_new0(struct bpf_unwinder, 1);

	unwinder->code = bpf_code__load(needs, err);
	unwinder->tables = unwinder->code ? bpf_tables__new(unwinder->code, diag, err) : NULL;
	if (!unwinder->tables)
		return NULL;
	unwinder->nr_outputs = (needs.nr_events + 1) * unwinder->code->nr_cpus;
	unwinder->outputs = g_new(int, unwinder->nr_outputs);
	memset(unwinder->outputs, -1, unwinder->nr_outputs * sizeof(int));
	return g_steal_pointer(&unwinder);
}

void bpf_unwinder__free(struct bpf_unwinder *unwinder)
{
	if (unwinder->wakes > 0)
		close(unwinder->wakes);
	g_clear_pointer(&unwinder->tables, bpf_tables__free);
	g_clear_pointer(&unwinder->code, bpf_code__free);
	for (u32 i = 0; i < unwinder->nr_outputs; i++)
		if (unwinder->outputs[i] >= 0)
			close(unwinder->outputs[i]);
	g_free(unwinder->outputs);
	g_free(unwinder);
}

void bpf_unwinder__prepare(struct bpf_unwinder *unwinder, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_RAW;
	/* The kernel would follow frame pointers for every sample, and the program does on need. */
	attr->exclude_callchain_user = true;
	attr->sig_data = EVENT_PREPARED + ++unwinder->nr_prepared * unwinder->code->nr_cpus;
}

void bpf_unwinder__unprepare(struct perf_event_attr *attr)
{
	if (!bpf_unwinder__is_prepared(attr))
		return;
	attr->sample_type &= ~(u64)PERF_SAMPLE_RAW;
	attr->sig_data = 0;
}

bool bpf_unwinder__is_prepared(const struct perf_event_attr *attr)
{
	return !attr->sigtrap && (attr->sig_data & EVENT_PREPARED);
}

/* Opens the event that the program writes to. It takes no samples of its own. */
static int open_output(const struct perf_event_attr *sampled, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = sampled->sample_type,
		.read_format = PERF_FORMAT_LOST,
		.sample_id_all = sampled->sample_id_all,
		.write_backward = sampled->write_backward,
		.use_clockid = sampled->use_clockid,
		.clockid = sampled->clockid,
		.exclude_callchain_kernel = sampled->exclude_callchain_kernel,
		.exclude_callchain_user = true,
		.sample_max_stack = MIN(sampled->sample_max_stack, BPF_MAX_KERNEL_FRAMES),
		.sample_regs_user = sampled->sample_regs_user,
		.sample_regs_intr = sampled->sample_regs_intr,
	};

	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* @attr is that of the sampled event, and @first is the index of its output for CPU 0. */
static bool add_output(struct bpf_unwinder *unwinder, const struct perf_event_attr *attr, u32 first,
		       int cpu, int ring_fd, u64 *id, GError **err)
{
	u32 index = first + cpu;
	int *output;

	if ((u32)cpu >= unwinder->code->nr_cpus || index >= unwinder->nr_outputs)
		return fail(err,
			    "the BPF unwinder needs one ring for each CPU: use --unwinder user");
	output = &unwinder->outputs[index];
	if (*output >= 0)
		close(*output);
	*output = open_output(attr, cpu);
	if (*output < 0 || ioctl(*output, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) ||
	    ioctl(*output, PERF_EVENT_IOC_ID, id) ||
	    bpf_map_update_elem(unwinder->code->outputs, &index, output, BPF_ANY))
		return fail_errno(err, "cannot connect the BPF unwinder to the ring of CPU %d",
				  cpu);
	return true;
}

/*
 * Registers take the kernel long to write. Only a wake-up needs them, because it has no other
 * sample to fall back on. No software event can have the vector length among them.
 */
bool bpf_unwinder__add_ring(struct bpf_unwinder *unwinder, struct event *event, int cpu,
			    int ring_fd, u64 *id, GError **err)
{
	u8 vector_length = arch__find(NULL)->vector_length;
	u32 first = event->attr.sig_data;
	struct perf_event_attr attr;

	event->raw_replaces_stack = first != unwinder->code->first_wake_output;
	if (!event->raw_replaces_stack && vector_length)
		event->attr.sample_regs_user &= ~(UINT64_C(1) << vector_length);
	attr = event->attr;
	if (event->raw_replaces_stack) {
		attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_regs_user = 0;
	}
	return add_output(unwinder, &attr, first, cpu, ring_fd, id, err);
}

bool bpf_unwinder__add_report_ring(struct bpf_unwinder *unwinder, clockid_t clock, int cpu,
				   int ring_fd, u64 *id, GError **err)
{
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IDENTIFIER |
							     PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
							     PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
					      .sample_id_all = true,
					      .use_clockid = true,
					      .clockid = clock };

	return add_output(unwinder, &attr, 0, cpu, ring_fd, id, err);
}

void bpf_unwinder__describe(struct bpf_unwinder *unwinder, pid_t pid,
			    const struct process_facts *facts)
{
	if (facts)
		bpf_code__change(unwinder->code, MAP_PROCESSES, MAP_SET, &pid, facts);
	else
		bpf_code__change(unwinder->code, MAP_PROCESSES, MAP_DELETE, &pid, NULL);
}

bool bpf_unwinder__attach(struct bpf_unwinder *unwinder, int event_fd, GError **err)
{
	return !ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, unwinder->code->unwind) ||
	       fail_errno(err, "cannot attach the BPF unwinder to an event");
}

/* The event's number does not tell its kind. All events of a probe share one list of programs. */
void bpf_unwinder__attach_to_probe(struct bpf_unwinder *unwinder, int event_fd)
{
	if (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, unwinder->code->tracepoint) && errno == EINVAL)
		ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, unwinder->code->probe);
}

bool bpf_unwinder__attach_to_wakes(struct bpf_unwinder *unwinder, GError **err)
{
	unwinder->wakes = bpf_raw_tracepoint_open("sched_waking", unwinder->code->wake);
	return unwinder->wakes >= 0 ||
	       fail_errno(err, "cannot follow wake-ups with BPF (--unwinder user does without)");
}

void bpf_unwinder__watch(struct bpf_unwinder *unwinder, pid_t pid)
{
	bpf_code__change(unwinder->code, MAP_WATCHED, MAP_SET, &(u32){ pid % WATCHED_SLOTS },
			 &(u64){ WATCHED_BY_PID(pid) });
}

s32 bpf_unwinder__woken(struct bytes raw)
{
	struct walk_report walk = {};

	if (raw.size >= sizeof(walk))
		memcpy(&walk, raw.data, sizeof(walk));
	return (s32)walk.addr;
}

void bpf_unwinder__forget_code(struct bpf_unwinder *unwinder, u64 code)
{
	bpf_code__change(unwinder->code, MAP_REPORTED_CODES, MAP_SET,
			 &(u32){ reported_code_slot(code) }, &(u64){ 0 });
}

void bpf_unwinder__preload_command(struct bpf_unwinder *unwinder, const char *program)
{
	g_autoptr(GPtrArray) files = program__needed_files(program);

	for (u32 i = 0; i < files->len; i++)
		bpf_tables__load_file(unwinder->tables, files->pdata[i]);
}

void bpf_unwinder__preload_process(struct bpf_unwinder *unwinder, pid_t pid)
{
	bpf_tables__load_process(unwinder->tables, pid);
}

static u32 count_steps(const struct walk_report *walk)
{
	u32 steps = 0;

	for (int source = 0; source < BPF_WALK_SOURCES; source++)
		steps += walk->steps[source];
	return steps;
}

/* A PMU may add raw data of its own, as AMD's IBS does. The kernel pads ours by under a word. */
static bool is_finished_walk(const struct walk_report *walk, size_t size)
{
	return (walk->stop == WALK_WHOLE || walk->stop == WALK_TOO_DEEP) &&
	       walk->nr_frames <= BPF_MAX_FRAMES && count_steps(walk) + 1 == walk->nr_frames &&
	       walk->nr_frames == (size - sizeof(*walk)) / sizeof(u64);
}

struct bytes bpf_unwinder__report_in(const union perf_event *raw)
{
	struct cursor body = cursor__make(raw, raw->header.size, false);
	u32 size;

	cursor__take(&body, sizeof(raw->header) + REPORT_ID_WORDS * sizeof(u64));
	size = cursor__u32(&body);
	return (struct bytes){ cursor__take(&body, size), body.overrun ? 0 : size };
}

void bpf_unwinder__read_report(struct bytes report, u64 sampled_sp, struct attachment *attachment)
{
	struct cursor rest = cursor__make(report.data, report.size, false);
	const struct walk_report *walk = cursor__take(&rest, sizeof(*walk));
	struct partial_walk partial;

	if (!walk || walk->first_sp != sampled_sp)
		return;
	partial = (struct partial_walk){
		.chain = cursor__take_array(&rest, walk->nr_frames, sizeof(u64)),
		.nr = walk->nr_frames,
		.last_source = walk->last.source,
		.pc = walk->last.pc,
		.sp = walk->last.sp,
		.fp = walk->last.fp,
		.link = walk->link,
		.exact = walk->last.exact,
		.sp_unknown = walk->last.sp_unknown,
		.choice = walk->last.choice,
		.stack_room = walk->copy_size + walk->copy_is_short,
	};
	partial.stack = (struct bytes){ cursor__take(&rest, walk->copy_size), walk->copy_size };
	memcpy(partial.steps, walk->steps, sizeof(partial.steps));
	if (!rest.overrun && count_steps(walk) == walk->nr_frames)
		attachment->partial = partial;
}

bool bpf_unwinder__finish(struct sample *sample, u64 *room)
{
	struct bytes raw = sample->raw;
	struct walk_report walk;

	sample->raw = (struct bytes){};
	if (raw.size < sizeof(walk))
		return false;
	memcpy(&walk, raw.data, sizeof(walk));
	if (!is_finished_walk(&walk, raw.size))
		return false;
	if (sample->nr_callchain)
		memmove(room, sample->callchain, sample->nr_callchain * sizeof(u64));
	room[sample->nr_callchain++] = PERF_CONTEXT_USER;
	memmove(room + sample->nr_callchain, raw.data + sizeof(walk), walk.nr_frames * sizeof(u64));
	sample->callchain = room;
	sample->nr_callchain += walk.nr_frames;
	sample->id = walk.id;
	sample->user_sp = walk.first_sp;
	sample->period = walk.period;
	if (sample->event->attr.sample_type & PERF_SAMPLE_ADDR)
		sample->addr = walk.addr;
	sample->walk.stop = walk.stop;
	memcpy(sample->walk.steps, walk.steps, sizeof(walk.steps));
	return true;
}

static u64 count_lost(const struct bpf_unwinder *unwinder, u32 first)
{
	const int *outputs = unwinder->outputs + first;
	u64 total = 0;

	for (u32 cpu = 0; cpu < unwinder->code->nr_cpus; cpu++) {
		struct {
			u64 count, lost;
		} values;

		if (outputs[cpu] >= 0 &&
		    read(outputs[cpu], &values, sizeof(values)) == sizeof(values))
			total += values.lost;
	}
	return total;
}

/*
 * A sample is dropped with its report. Reports have one output, which counts for the first event.
 */
u64 bpf_unwinder__lost(const struct bpf_unwinder *unwinder, const struct perf_event_attr *attr)
{
	u32 first = attr->sig_data;

	if (!bpf_unwinder__is_prepared(attr))
		return 0;
	return count_lost(unwinder, first) +
	       (first == unwinder->code->nr_cpus ? count_lost(unwinder, 0) : 0);
}
