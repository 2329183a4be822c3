// SPDX-License-Identifier: GPL-2.0-only
/* Connects a process to its recorder, and follows it through forks. */
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "util/heap/hooks/hooks.h"

#define SECOND 1000000000
#define PAUSE_NSEC 200000

enum connection {
	UNCONNECTED,
	CONNECTING,
	SETTLED
};

__thread struct hooked_thread self __attribute__((tls_model("initial-exec")));
struct heap_area *area;
uintptr_t first_stack_end;
uint64_t process_began;

static enum connection connection;
static int (*read_clock)(clockid_t clock, struct timespec *time);
static const struct heap_process_slot *slot;
static struct interpreter_layout interpreter;

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = f;

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory");
	return number;
#else
	register long x8 asm("x8") = number, x0 asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c;
	register long x3 asm("x3") = d, x4 asm("x4") = e, x5 asm("x5") = f;

	asm volatile("svc 0"
		     : "+r"(x0)
		     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
		     : "memory");
	return x0;
#endif
}

uint64_t process__now(void)
{
	struct timespec now = {};

	if (!read_clock || read_clock(area->clock, &now))
		system_call(SYS_clock_gettime, area->clock, (long)&now, 0, 0, 0, 0);
	return now.tv_sec * SECOND + now.tv_nsec;
}

void process__pause(void)
{
	system_call(SYS_nanosleep, (long)&(struct timespec){ 0, PAUSE_NSEC }, 0, 0, 0, 0, 0);
}

static bool links_to(const char *path, const char *start, size_t length)
{
	char target[64] = "";

	system_call(SYS_readlinkat, AT_FDCWD, (long)path, (long)target, sizeof(target) - 1, 0, 0);
	return !strncmp(target, start, length);
}

/* The path leads through the recorder's pid, which another process may have by now. */
static struct heap_area *map_area(const char *value)
{
	static const char link[] = "/memfd:" HEAP_AREA_NAME;
	struct heap_area *mapped;
	uint64_t key = 0;
	long fd;

	for (; *value && *value != ':'; value++)
		key = key << 4 | (*value <= '9' ? *value - '0' : *value - 'a' + 10);
	if (!*value++ || !links_to(value, link, sizeof(link) - 1))
		return NULL;
	fd = system_call(SYS_openat, AT_FDCWD, (long)value, O_RDWR | O_CLOEXEC, 0, 0, 0);
	if (fd < 0)
		return NULL;
	mapped = (void *)system_call(SYS_mmap, 0, sizeof(*mapped), PROT_READ | PROT_WRITE,
				     MAP_SHARED, fd, 0);
	system_call(SYS_close, fd, 0, 0, 0, 0, 0);
	if ((long)mapped < 0)
		return NULL;
	system_call(SYS_madvise, (long)mapped, sizeof(*mapped), MADV_DONTDUMP, 0, 0, 0);
	if (mapped->key == key &&
	    links_to("/proc/self/ns/pid", mapped->pid_namespace, sizeof(mapped->pid_namespace)))
		return mapped;
	system_call(SYS_munmap, (long)mapped, sizeof(*mapped), 0, 0, 0, 0);
	return NULL;
}

/* The kernel puts the environment and some random bytes just above the first frame. */
static void find_first_stack(void)
{
	uintptr_t random = getauxval(AT_RANDOM), variables = (uintptr_t)__environ;

	first_stack_end = random - variables < MAX_HEAP_STACK ? variables : random;
}

static void identify_thread(void)
{
	self.pid = unforked.pid;
	self.tid = (int)system_call(SYS_gettid, 0, 0, 0, 0, 0, 0);
	self.random = self.random ? self.random ^ hash_of((void *)(long)self.tid) : 0;
}

/* The program may have its own getenv(), as bash does, which is not ready yet. */
static void connect_to_recorder(void)
{
	static const char name[] = HEAP_VARIABLE "=";

	for (char **variable = __environ; *variable && !area; variable++)
		if (!strncmp(*variable, name, sizeof(name) - 1))
			area = map_area(*variable + sizeof(name) - 1);
	if (area &&
	    system_call(SYS_madvise, (long)&unforked, sizeof(unforked), MADV_WIPEONFORK, 0, 0, 0))
		area = NULL;
	if (!area)
		return;
	read_clock = find_earlier("__vdso_clock_gettime").address	    ?:
			     find_earlier("__kernel_clock_gettime").address ?:
			     find_next("__vdso_clock_gettime").address;
	find_first_stack();
	self.bytes_left = 0;
	sends_all_frees = area->interval == 1;
	unforked.pid = (int)system_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
	identify_thread();
	slot = &area->processes[self.pid % HEAP_PROCESS_SLOTS];
	process_began = process__now();
	channel__send((struct heap_record){
		.action = find_earlier("malloc").address ? HEAP_BEGINS_PRIVATE : HEAP_BEGINS,
		.time = process_began });
}

/* The first process of a new pid namespace has no parent there. */
static bool follow_fork(void)
{
	static bool has_left_namespace;

	has_left_namespace |= !system_call(SYS_getppid, 0, 0, 0, 0, 0, 0);
	store(&unforked.pid,
	      has_left_namespace ? -1 : (int)system_call(SYS_getpid, 0, 0, 0, 0, 0, 0));
	return !has_left_namespace;
}

/* The loader allocates before the C library has set the environment up. */
bool process__enter(void)
{
	enum connection expected = UNCONNECTED;

	if (unlikely(load(&connection) != SETTLED)) {
		if (!__environ ||
		    !__atomic_compare_exchange_n(&connection, &expected, CONNECTING, false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return false;
		connect_to_recorder();
		store(&connection, SETTLED);
	}
	if (!area || unforked.pid < 0 || (unlikely(!unforked.pid) && !follow_fork()))
		return false;
	if (unlikely(self.pid != unforked.pid))
		identify_thread();
	return true;
}

/* The slot may be given to another process while it is being copied. */
const struct interpreter_layout *process__interpreter(void)
{
	struct interpreter_layout copy;
	uint8_t kind;

	if (load(&interpreter.kind))
		return &interpreter;
	if (load(&slot->began) != process_began || !slot->layout.kind)
		return NULL;
	copy = slot->layout;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (load(&slot->began) != process_began)
		return NULL;
	kind = copy.kind;
	interpreter.version = copy.version;
	memcpy(interpreter.addresses, copy.addresses, sizeof(copy.addresses));
	interpreter.cpython = copy.cpython;
	store(&interpreter.kind, kind);
	return &interpreter;
}

void process__await_interpreter(void)
{
	while (load(&slot->began) != process_began && load(&area->alive_at) &&
	       process__now() - process_began < SECOND)
		process__pause();
	process__interpreter();
}
