/* cpu.h: which build of the kernels runs.
 * A file named *_kernel.c is compiled once for each instruction set, and defines its functions as KERNEL(name). Its
 * header gives a function type and KERNEL_DECLARE(Type, name); callers use KERNEL_PICK(name), once per buffer. */
#pragma once

#include <stdbool.h>

typedef enum { ISA_PLAIN, ISA_NEON, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

/* The best that this processor has, or the one that $SILT_ISA names if the processor has that. */
Isa cpu_isa(void);
/* For tests, before any thread starts. False if this processor lacks it. */
bool cpu_force_isa(Isa isa);
const char *cpu_isa_name(Isa isa);

#define KERNEL_JOIN(name, isa) name##_##isa
#define KERNEL_NAME(name, isa) KERNEL_JOIN(name, isa)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA)

#if defined(__x86_64__)
#define KERNEL_DECLARE(Function, name) Function name##_plain, name##_avx2, name##_avx512
#define KERNEL_PICK(name) (cpu_isa() == ISA_AVX512 ? name##_avx512 : cpu_isa() == ISA_AVX2 ? name##_avx2 : name##_plain)
#elif defined(__aarch64__)
#define KERNEL_DECLARE(Function, name) Function name##_plain, name##_neon
#define KERNEL_PICK(name) (cpu_isa() == ISA_NEON ? name##_neon : name##_plain)
#else
#define KERNEL_DECLARE(Function, name) Function name##_plain
#define KERNEL_PICK(name) name##_plain
#endif
