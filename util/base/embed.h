/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds files into the program. The object's make rule must list them as prerequisites. */
#ifndef PERFSF_BASE_EMBED_H
#define PERFSF_BASE_EMBED_H

#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n"
/* Defines the string @symbol, which holds @files, a run of EMBEDDED_FILE(). */
#define EMBED(symbol, files)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");              \
	extern const char symbol[] __attribute__((visibility("hidden")))
/* Puts the file at @path into the program, from the symbol @name up to @name with "_end". */
#define EMBED_BYTES(name, path)                                                                    \
	__asm__(".pushsection .rodata\n.balign 8\n" #name ":\n" EMBEDDED_FILE(path) #name          \
		"_end:\n.popsection");                                                             \
	extern const unsigned char name[] __attribute__((visibility("hidden")));                   \
	extern const unsigned char name##_end[] __attribute__((visibility("hidden")))

#endif
