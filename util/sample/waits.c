// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/waits.h"

static const char *const system_objects[] = {
	"libc.so",   "libc-",	  "libpthread", "ld-musl", "ld-linux",
	"libstdc++", "libc++.so", "libjvm.so",	"[vdso]",  NULL,
};

/* These libraries are linked into programs, so only the names tell them from the program's code. */
static const char *const system_functions[] = {
	/* A static C library. */
	"__futex", "__lll_", "__libc_", "__GI_", "__pthread_", "___pthread_", "pthread_",
	"__syscall", "__clock_nanosleep", "__nanosleep",
	/* C++. */
	"__gthread_", "std::mutex::", "std::condition_variable", "std::unique_lock<",
	"std::lock_guard<", "std::this_thread::", "std::thread::join",
	/* Rust. */
	"std::sys::", "std::sync::", "std::thread::sleep", "std::thread::park",
	"std::io::", "std::fs::", "std::net::", "std::process::",
	/* Go. */
	"runtime.", "syscall.", "internal/", "sync.", "os.",
	/* Java. */
	"java.lang.Object.wait", "java.lang.Thread.sleep", "java.lang.Thread.join",
	"java.util.concurrent.locks.", "jdk.internal.", "sun.nio.", NULL
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static bool is_system_code(const struct profile *profile, u32 frame)
{
	const struct dso *dso = profile__dso_of(profile, frame);

	return dso->kernel || starts_with_any(dso->name, system_objects) ||
	       starts_with_any(profile__function_of(profile, frame)->name, system_functions);
}

/* If no function of the program is known, the innermost one outside the kernel has to do. */
static u32 find_waiter(const struct profile *profile, u32 stack)
{
	const struct stack *stacks = profile->stacks.at;
	u32 first_user = EMPTY_STACK;

	for (u32 end = stack; end != EMPTY_STACK; end = stacks[stack__host(profile, end)].parent) {
		u32 frame = stacks[stack__host(profile, end)].frame;

		if (profile__function_of(profile, frame)->flags & FUNCTION_SYNTHETIC)
			break;
		if (!is_system_code(profile, frame))
			return end;
		if (!first_user && !profile__dso_of(profile, frame)->kernel)
			first_user = end;
	}
	return first_user ?: stack;
}

u32 stack__push_marked(struct profile *profile, u32 base, u32 stack, u32 from)
{
	struct frame frame;

	if (stack == from)
		return base;
	frame = profile->frames.at[profile->stacks.at[stack].frame];
	frame.in_wait = true;
	base = stack__push_marked(profile, base, profile->stacks.at[stack].parent, from);
	return profile__add_stack(profile, base, profile__add_frame(profile, &frame));
}

u32 stack__mark_wait(struct profile *profile, u32 stack)
{
	u32 waiter = find_waiter(profile, stack);

	return stack__push_marked(profile, waiter, stack, waiter);
}
