// SPDX-License-Identifier: GPL-2.0-only
/*
 * single-step PROGRAM [ARGUMENT...]
 *
 * Runs a program one instruction at a time, keeps a shadow stack of its calls, and at every
 * instruction compares that with two walks: one from SFrame alone and one from DWARF alone. Prints
 * "steps N", then "TABLES frames N SOURCE" and "TABLES VERDICT N FUNCTION". A verdict is whole,
 * wrong, misdescribed (right addresses, but a wrong stack pointer, kind or source), or why a walk
 * that was right so far stopped. The function is that of its last good frame.
 */
#include <err.h>
#include <stdio.h>

#if defined __x86_64__ || defined __aarch64__
#include <asm/perf_regs.h>
#include <elf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "util/symbol/symbol.h"
#include "util/unwind/unwind.h"

#define MAX_DEPTH 256

#ifdef __x86_64__
#define PC rip
#define SP rsp
#else
#define PC pc
#define SP sp
#endif

struct checker {
	const char *name;
	struct unwind_tables *tables;
	struct unwinder *unwinder;
	u64 whole, frames[NR_WALK_SOURCES];
	/* Counts the faults by the key "VERDICT FUNCTION". */
	GHashTable *faults;
};

struct tracee {
	pid_t pid;
	struct user_regs_struct regs;
	struct object_set *objects;
	struct symbolizer *symbolizer;
	struct address_space *space;
	u64 stack_top, stack[32768];
	size_t stack_size;
	/*
	 * The outermost frame comes first. A frame is gone once the stack pointer is above its
	 * slot.
	 */
	struct shadow_frame {
		u64 address, slot, sp;
		enum frame_kind kind;
	} shadow[MAX_DEPTH];
	u32 depth;
};

static void add_mapping(struct tracee *tracee, struct mapping *mapping, const char *path)
{
	mapping->object = object_set__add(
		tracee->objects, &(struct object_description){ .path = path, .pid = tracee->pid });
	if (!mapping->object || !address_space__map(&tracee->space, mapping))
		errx(1, "out of memory");
}

static void read_mappings(struct tracee *tracee)
{
	g_autofree char *name = g_strdup_printf("/proc/%d/maps", tracee->pid);
	FILE *maps = fopen(name, "re");
	char line[4096], path[4096], access[5];
	struct mapping mapping = {};

	address_space__put(g_steal_pointer(&tracee->space));
	while (fgets(line, sizeof(line), maps)) {
		strcpy(path, "//anon");
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4095[^\n]", &mapping.start, &mapping.end,
			   access, &mapping.offset, path) < 4)
			continue;
		if (!strcmp(path, "[stack]"))
			tracee->stack_top = mapping.end;
		else if (access[2] == 'x')
			add_mapping(tracee, &mapping, path);
	}
	fclose(maps);
}

static void push_frame(struct tracee *tracee, struct shadow_frame frame)
{
	if (tracee->depth == MAX_DEPTH - 1)
		errx(1, "the stack is too deep");
	tracee->shadow[tracee->depth++] = frame;
}

#ifdef __x86_64__
#define MAX_INSTRUCTION_SIZE 15

static long system_call(const struct tracee *tracee)
{
	return tracee->regs.orig_rax;
}

static void give_registers(const struct tracee *tracee, u64 *regs, u64 *mask)
{
	const struct user_regs_struct *r = &tracee->regs;
	const u64 values[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
			       r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
			       r->r11, r->r12, r->r13, r->r14, r->r15 };

	memcpy(regs, values, sizeof(values));
	*mask = ((2 << PERF_REG_X86_IP) - 1) | 0xff << PERF_REG_X86_R8;
}

/* A call is recognised by pushing the next address, so that no decoder has to be trusted. */
static void follow_calls(struct tracee *tracee, u64 old_pc, u64 old_sp, bool signalled)
{
	u64 sp = tracee->regs.rsp, top = tracee->stack[0];

	while (tracee->depth && sp > tracee->shadow[tracee->depth - 1].slot)
		tracee->depth--;
	if (signalled) {
		push_frame(tracee, (struct shadow_frame){ old_pc, sp + sizeof(u64), old_sp,
							  FRAME_INTERRUPTED });
		push_frame(tracee, (struct shadow_frame){ top, sp, sp + sizeof(u64),
							  FRAME_SIGNAL_TRAMPOLINE });
	} else if (sp == old_sp - sizeof(u64) && top - old_pc - 1 < MAX_INSTRUCTION_SIZE &&
		   tracee->regs.rip != top) {
		push_frame(tracee, (struct shadow_frame){ top - 1, sp, old_sp, FRAME_CALLER });
	}
}

static bool emulate(struct tracee *tracee)
{
	return false;
}

#else
#define STORE_EXCLUSIVE 0x08007c00
#define STORE_EXCLUSIVE_MASK 0x3fe07c00
#define SVC 0xd4000001
#define RET 0xd65f03c0
#define BR_LINK 0xd61f03c0
#define LINK 30

static u32 instruction_at(const struct tracee *tracee, u64 address)
{
	return ptrace(PTRACE_PEEKTEXT, tracee->pid, address, NULL);
}

static long system_call(const struct tracee *tracee)
{
	return instruction_at(tracee, tracee->regs.pc - 4) == SVC ? (long)tracee->regs.regs[8] : -1;
}

/* A store that is exclusive always fails after a step, so it is done here. */
static bool emulate(struct tracee *tracee)
{
	u32 instruction = instruction_at(tracee, tracee->regs.pc), from = instruction & 31;
	unsigned long long *regs = tracee->regs.regs;
	u64 value = from == 31 ? 0 : regs[from];
	struct iovec local = { &value, 1 << (instruction >> 30) };

	if ((instruction & STORE_EXCLUSIVE_MASK) != STORE_EXCLUSIVE)
		return false;
	process_vm_writev(tracee->pid, &local, 1,
			  &(struct iovec){ (void *)regs[instruction >> 5 & 31], local.iov_len }, 1,
			  0);
	regs[instruction >> 16 & 31] = 0;
	tracee->regs.pc += sizeof(instruction);
	return !ptrace(PTRACE_SETREGSET, tracee->pid, NT_PRSTATUS,
		       &(struct iovec){ &tracee->regs, sizeof(tracee->regs) });
}

/* With SINGLE_STEP_VG set, the samples have the vector length, which is ours too. */
static void give_registers(const struct tracee *tracee, u64 *regs, u64 *mask)
{
	memcpy(regs, &tracee->regs, PERF_REG_ARM64_MAX * sizeof(u64));
	regs[PERF_REG_ARM64_MAX] = (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK) / sizeof(u64);
	*mask = (UINT64_C(1) << PERF_REG_ARM64_MAX) - 1;
	if (getenv("SINGLE_STEP_VG"))
		*mask |= UINT64_C(1) << PERF_REG_ARM64_VG;
}

/* Exceptions and longjmp() end with a jump to the link register, and leave many frames at once. */
static void follow_jump(struct tracee *tracee, u32 instruction)
{
	while ((instruction == RET || instruction == BR_LINK) && tracee->depth &&
	       tracee->shadow[tracee->depth - 1].kind == FRAME_CALLER &&
	       tracee->shadow[tracee->depth - 1].sp <= tracee->regs.sp)
		tracee->depth--;
}

/* A call leaves the next address in the link register. A frame ends when the pc is back in it. */
static void follow_calls(struct tracee *tracee, u64 old_pc, u64 old_sp, bool signalled)
{
	const struct shadow_frame *top = &tracee->shadow[tracee->depth - !!tracee->depth];
	u64 pc = tracee->regs.pc, sp = tracee->regs.sp, link = tracee->regs.regs[LINK];

	/* After a system call, the kernel may report one step twice. */
	if (pc == old_pc)
		return;
	if (signalled) {
		push_frame(tracee, (struct shadow_frame){ old_pc, 0, old_sp, FRAME_INTERRUPTED });
		push_frame(tracee, (struct shadow_frame){ link, 0, sp, FRAME_SIGNAL_TRAMPOLINE });
	} else if (link == old_pc + 4 && pc != link) {
		push_frame(tracee, (struct shadow_frame){ link - 1, 0, sp, FRAME_CALLER });
	} else if (tracee->depth && sp == top->sp &&
		   pc == top->address + (top->kind == FRAME_CALLER)) {
		tracee->depth--;
	} else {
		follow_jump(tracee, instruction_at(tracee, old_pc));
	}
}
#endif

static void read_state(struct tracee *tracee)
{
	struct iovec local = { &tracee->regs, sizeof(tracee->regs) }, remote;
	long call;

	if (ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS, &local))
		err(1, "cannot read registers");
	call = system_call(tracee);
	if (!tracee->space || call == SYS_mmap || call == SYS_munmap)
		read_mappings(tracee);
	local = (struct iovec){ tracee->stack,
				MIN(tracee->stack_top - tracee->regs.SP, sizeof(tracee->stack)) };
	remote = (struct iovec){ (void *)tracee->regs.SP, local.iov_len };
	if (process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0) < 0)
		err(1, "cannot read the stack");
	tracee->stack_size = local.iov_len;
}

static u32 walk(const struct tracee *tracee, struct checker *checker, u64 *chain,
		struct unwound_frame *frames, struct walk_status *status)
{
	u64 regs[ARCH_NR_REGS + 1], plain[MAX_DEPTH];
	struct unwind_sample sample = {
		.arch = arch__find(NULL),
		.space = tracee->space,
		.regs_abi = PERF_SAMPLE_REGS_ABI_64,
		.regs = regs,
		.stack = { (const u8 *)tracee->stack, tracee->stack_size },
		.stack_room = sizeof(tracee->stack),
		.live_pid = tracee->pid,
	};
	u32 nr;

	give_registers(tracee, regs, &sample.regs_mask);
	nr = unwinder__walk(checker->unwinder, &sample, plain, MAX_DEPTH, status);
	if (unwinder__walk_frames(checker->unwinder, &sample, chain, frames, MAX_DEPTH, status) !=
		    nr ||
	    memcmp(plain, chain, nr * sizeof(u64)))
		errx(1, "asking for frames changed the chain");
	return nr;
}

static void note_fault(struct tracee *tracee, struct checker *checker, const char *verdict,
		       u64 address)
{
	const struct mapping *map = address_space__find(tracee->space, address);
	u64 offset = mapping__offset_of(map, address);
	const struct symbol *symbol =
		symbolizer__function(tracee->symbolizer, map->object, offset, 0);
	char *key = g_strdup_printf("%s %s", verdict, symbol ? symbol->name : map->object->name);

	if (getenv("SINGLE_STEP_VERBOSE"))
		fprintf(stderr, "%s %s at %#" PRIx64 "\n", checker->name, key, offset);
	g_hash_table_insert(
		checker->faults, key,
		GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(checker->faults, key)) + 1));
}

/* A leaf is in a trampoline exactly if the frame above it was interrupted. */
static struct shadow_frame expected_frame(const struct tracee *tracee, u32 index)
{
	bool in_trampoline =
		tracee->depth && tracee->shadow[tracee->depth - 1].kind == FRAME_INTERRUPTED;

	if (index)
		return tracee->shadow[tracee->depth - index];
	return (struct shadow_frame){ .sp = tracee->regs.SP,
				      .kind = in_trampoline ? FRAME_SIGNAL_TRAMPOLINE :
							      FRAME_INTERRUPTED };
}

/* With a link register, a step without a row may give only a lower bound for the stack pointer. */
static bool are_described(const struct tracee *tracee, const struct unwound_frame *frames, u32 nr,
			  const struct walk_status *status)
{
	u16 steps[NR_WALK_SOURCES + 1] = {};

	for (u32 i = 0; i < nr; i++) {
		struct shadow_frame expected = expected_frame(tracee, i);

		if (frames[i].sp > expected.sp || frames[i].kind != expected.kind ||
		    (frames[i].sp < expected.sp && !arch__find(NULL)->has_link_register))
			return false;
		steps[frames[i].source]++;
	}
	return frames[0].source == NR_WALK_SOURCES &&
	       !memcmp(steps, status->steps, sizeof(status->steps));
}

static void check(struct tracee *tracee, struct checker *checker)
{
	struct walk_status status;
	u64 chain[MAX_DEPTH];
	struct unwound_frame frames[MAX_DEPTH];
	u32 nr = walk(tracee, checker, chain, frames, &status), good = 1;

	while (good < nr && good <= tracee->depth &&
	       chain[good] == tracee->shadow[tracee->depth - good].address)
		good++;
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		checker->frames[source] += status.steps[source];
	if (chain[0] != tracee->regs.PC || good < nr ||
	    (status.stop == WALK_WHOLE && nr != tracee->depth + 1))
		note_fault(tracee, checker, "wrong", chain[good - 1]);
	else if (!are_described(tracee, frames, nr, &status))
		note_fault(tracee, checker, "misdescribed", chain[0]);
	else if (status.stop != WALK_WHOLE)
		note_fault(tracee, checker, walk_stop__name(status.stop), chain[good - 1]);
	else
		checker->whole++;
}

static void launch(struct tracee *tracee, char **argv)
{
	cpu_set_t here;

	/* The tracer and the program take turns, which is quickest on one CPU. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	tracee->pid = fork();
	if (!tracee->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execve(argv[0], argv, (char *[]){ NULL });
		_exit(127);
	}
	if (waitpid(tracee->pid, NULL, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_EXITKILL))
		err(1, "cannot trace %s", argv[0]);
	read_state(tracee);
}

/* Returns false once the program has ended. */
static bool step(struct tracee *tracee)
{
	u64 pc = tracee->regs.PC, sp = tracee->regs.SP;
	long signal = 0;
	int status;

	for (; !emulate(tracee); signal = WSTOPSIG(status)) {
		ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, signal);
		if (waitpid(tracee->pid, &status, 0) < 0 || (!WIFSTOPPED(status) && status))
			errx(1, "the program failed");
		if (!WIFSTOPPED(status))
			return false;
		if (WSTOPSIG(status) == SIGTRAP)
			break;
	}
	read_state(tracee);
	follow_calls(tracee, pc, sp, signal);
	return true;
}

static struct checker make_checker(const char *name, enum walk_source ignored)
{
	struct checker checker = { name, unwind_tables__new(NULL) };

	unwind_tables__ignore(checker.tables, ignored);
	checker.unwinder = unwinder__new(checker.tables);
	checker.faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return checker;
}

static void print_fault(void *key, void *count, void *name)
{
	int verdict = strcspn(key, " ");

	printf("%s %.*s %zu%s\n", (char *)name, verdict, (char *)key, GPOINTER_TO_SIZE(count),
	       (char *)key + verdict);
}

static void print_and_free(struct checker *checker)
{
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		printf("%s frames %" PRIu64 " %s\n", checker->name, checker->frames[source],
		       walk_source__name(source));
	printf("%s whole %" PRIu64 " all\n", checker->name, checker->whole);
	g_hash_table_foreach(checker->faults, print_fault, (void *)checker->name);
	g_hash_table_destroy(checker->faults);
	unwinder__free(checker->unwinder);
	unwind_tables__free(checker->tables);
}

int main(int argc, char **argv)
{
	struct checker checkers[] = { make_checker("sframe", WALK_EH_FRAME),
				      make_checker("dwarf", WALK_SFRAME) };
	AUTO(object_set) *objects = object_set__new(NULL, &(struct object_facts){ .live = true });
	AUTO(symbolizer) *symbolizer = symbolizer__new(objects);
	g_autofree struct tracee *tracee = g_new0(struct tracee, 1);
	u64 steps = 0;

	tracee->objects = objects;
	tracee->symbolizer = symbolizer;
	launch(tracee, argv + 1);
	do {
		check(tracee, &checkers[0]);
		check(tracee, &checkers[1]);
		steps++;
	} while (step(tracee));
	printf("steps %" PRIu64 "\n", steps);
	print_and_free(&checkers[0]);
	print_and_free(&checkers[1]);
	address_space__put(tracee->space);
	return 0;
}
#else
int main(void)
{
	errx(1, "only x86-64 and AArch64 programs are stepped");
}
#endif
