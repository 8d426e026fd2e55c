#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

static Isa chosen_isa;

static bool cpu_has(Isa isa) {
#if defined(__x86_64__)
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("pclmul");
    if (isa == ISA_AVX2) return avx2;
    /* Every processor with VBMI2 (Ice Lake, Zen 4) also has F, BW, CD, DQ, VL and VBMI. */
    if (isa == ISA_AVX512) return avx2 && __builtin_cpu_supports("avx512vbmi2");
#elif defined(__aarch64__)
    if (isa == ISA_NEON) return true;
#endif
    return isa == ISA_PLAIN;
}

Isa cpu_isa(void) { return chosen_isa; }

bool cpu_force_isa(Isa isa) {
    if (!cpu_has(isa)) return false;
    chosen_isa = isa;
    return true;
}

const char *cpu_isa_name(Isa isa) {
    static const char *const names[ISA_COUNT] = {"plain", "neon", "avx2", "avx512"};
    return names[isa];
}

__attribute__((constructor)) static void choose_isa(void) {
    const char *wanted = getenv("SILT_ISA");
    for (Isa isa = ISA_PLAIN; isa < ISA_COUNT; isa++)
        if (cpu_force_isa(isa) && wanted && strcmp(wanted, cpu_isa_name(isa)) == 0) return;
}
