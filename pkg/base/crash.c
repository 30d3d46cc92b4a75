#include "base/crash.h"

#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/mem.h"

#define FRAMES_LIMIT 48

static char build_id[2 * 32 + 1] = "unknown";
static char current_key[320];
static uintptr_t load_address;

void crash_note_key(const char *key)
{
    size_t length = key ? strnlen(key, sizeof current_key - 1) : 0;

    memcpy(current_key, key ? key : "", length);
    current_key[length] = '\0';
}

static void read_build_id(const char *notes, size_t size)
{
    for (const char *at = notes; at + sizeof(ElfW(Nhdr)) <= notes + size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        const char *value = at + sizeof *note + roundup(note->n_namesz, 4);

        for (size_t i = 0; note->n_type == NT_GNU_BUILD_ID && i < MIN(note->n_descsz, sizeof build_id / 2);
             i++)
            snprintf(build_id + 2 * i, 3, "%02x", (unsigned char)value[i]);
        at = value + roundup(note->n_descsz, 4);
    }
}

/* The program itself comes first. */
static int inspect_program(struct dl_phdr_info *program, UNUSED size_t size, UNUSED void *arg)
{
    load_address = program->dlpi_addr;
    for (size_t i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_NOTE)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
            read_build_id((const char *)(load_address + program->dlpi_phdr[i].p_vaddr),
                          program->dlpi_phdr[i].p_memsz);
    return 1;
}

/* The heap may be broken, so the line is put together without it, and without stdio. */
static char *put_hex(char *end, uintptr_t number)
{
    int shift = 60;

    end = stpcpy(end, "0x");
    while (shift > 0 && (uint64_t)number >> shift == 0)
        shift -= 4;
    for (; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[((uint64_t)number >> shift) & 0xf];
    return end;
}

/* The kernel drops the unhandled signals of a container's first process, except those of a real fault. */
static void exit_as_if_killed(int signal_number)
{
    _exit(128 + signal_number);
}

static void report(int signal_number)
{
    static char line[1024 + 20 * FRAMES_LIMIT];
    void *frames[FRAMES_LIMIT];
    int count = backtrace(frames, FRAMES_LIMIT);
    char *end =
        stpcpy(line, "{\"severity\":\"CRITICAL\",\"logger\":\"autoscaler\",\"message\":\"fatal signal SIG");

    end = stpcpy(end, sigabbrev_np(signal_number));
    end = stpcpy(stpcpy(end, "\",\"build_id\":\""), build_id);
    end = stpcpy(stpcpy(end, "\",\"knative.dev/key\":\""), current_key);
    end = stpcpy(end, "\",\"backtrace\":\"");
    for (int i = 0; i < count; i++) /* as offsets into the program, for addr2line */
        end = put_hex(i > 0 ? stpcpy(end, " ") : end, (uintptr_t)frames[i] - load_address);
    end = stpcpy(end, "\"}\n");
    signal(SIGALRM, exit_as_if_killed);
    alarm(1); /* in case nobody reads stderr */
    UNUSED ssize_t written = write(STDERR_FILENO, line, (size_t)(end - line));

    raise(signal_number);
    exit_as_if_killed(signal_number);
}

void crash_report_install(void)
{
    static const int FATAL[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    static char stack[64 * 1024]; /* the usual one may be what overflowed */
    struct sigaction action = {.sa_handler = report,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND | SA_NODEFER)};
    void *frame;

    dl_iterate_phdr(inspect_program, NULL);
    backtrace(&frame, 1); /* its first call loads a library, which a handler must not do */
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(FATAL); i++)
        sigaction(FATAL[i], &action, NULL);
}
