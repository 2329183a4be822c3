// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/system-code.h"

static const char *const system_objects[] = {
	"libc.so",     "libc-",	      "libpthread", "ld-musl", "ld-linux",
	"libstdc++",   "libc++.so",   "libjvm.so",  "[vdso]",  "libjemalloc",
	"libtcmalloc", "libmimalloc", NULL,
};

/* These libraries are linked into programs, so only the names tell them from the program's code. */
static const char *const system_functions[] = {
	/* A static C library. */
	"__futex", "__lll_", "__libc_", "__GI_", "__pthread_", "___pthread_", "pthread_",
	"__syscall", "__clock_nanosleep", "__nanosleep", "_int_malloc", "sysmalloc", "__mmap",
	/* C++. */
	"operator new", "std::allocator", "std::__new_allocator", "__gnu_cxx::new_allocator",
	"__gthread_", "std::mutex::", "std::condition_variable", "std::unique_lock<",
	"std::lock_guard<", "std::this_thread::", "std::thread::join",
	/* Rust. */
	"__rust_", "__rdl_",
	"__rustc::", "alloc::", "<alloc::", "std::sys::", "std::sync::", "std::thread::sleep",
	"std::thread::park", "std::io::", "std::fs::", "std::net::", "std::process::",
	/* Go. */
	"runtime.", "runtime/", "syscall.", "internal/", "sync.", "os.",
	/* Java. */
	"java.lang.Object.wait", "java.lang.Thread.sleep", "java.lang.Thread.join",
	"java.util.concurrent.locks.", "jdk.internal.", "sun.nio.", NULL
};

/* These say nothing about a wait, even where the stack has no function of the program. */
static const char *const primitives[] = { "runtime.futex",
					  "runtime.note",
					  "runtime.mPark",
					  "runtime.usleep",
					  "runtime.epoll",
					  "runtime/",
					  NULL };

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

/* Generated code without a name is mostly a runtime's stub. */
static bool is_system_code(const struct profile *profile, const struct function *function)
{
	const struct dso *dso = &profile->dsos.at[function->dso];

	return function__is_in_kernel(profile, function) ||
	       starts_with_any(dso->name, system_objects) ||
	       (dso->is_generated && (function->flags & FUNCTION_UNNAMED)) ||
	       starts_with_any(function->name, system_functions) ||
	       strstr(function->name, " as alloc::");
}

/* A thread that ends has no user stack any more. */
static bool may_stand_in(const struct profile *profile, const struct function *function)
{
	if (function__is_in_kernel(profile, function))
		return !strcmp(function->name, "do_exit");
	return !starts_with_any(function->name, primitives);
}

/* If no function of the program is known, the innermost one that tells anything has to do. */
static u32 find_own_code(const struct profile *profile, u32 stack)
{
	const struct stack *stacks = profile->stacks.at;
	u32 second_best = EMPTY_STACK;

	for (u32 end = stack; end != EMPTY_STACK; end = stacks[stack__host(profile, end)].parent) {
		u32 frame = stacks[stack__host(profile, end)].frame;
		const struct function *function = profile__function_of(profile, frame);

		if (function->flags & FUNCTION_SYNTHETIC)
			break;
		if (!is_system_code(profile, function))
			return end;
		if (!second_best && may_stand_in(profile, function))
			second_best = end;
	}
	return second_best ?: stack;
}

u32 stack__push_marked(struct profile *profile, u32 base, u32 stack, u32 from)
{
	struct frame frame;

	if (stack == from)
		return base;
	frame = profile->frames.at[profile->stacks.at[stack].frame];
	frame.for_caller = true;
	base = stack__push_marked(profile, base, profile->stacks.at[stack].parent, from);
	return profile__add_stack(profile, base, profile__add_frame(profile, &frame));
}

u32 stack__mark_system_code(struct profile *profile, u32 stack)
{
	u32 own = find_own_code(profile, stack);

	return stack__push_marked(profile, own, stack, own);
}
