/* Runs a fuzz target without a fuzzer: replay COUNT [FILE]...
 *
 * Each file is tried as it is and with other settings in its first bytes; then come COUNT seeded
 * random inputs, which is what makes each target a property test. */
#include "fuzz/support/support.h"

enum { SETTING_BYTES = 8, VARIANTS = 12, LONGEST_RANDOM = 4096 };

static void try_input(const uint8_t *data, size_t size) {
    uint8_t *exact = malloc(size + !size);
    REQUIRE(exact);
    LLVMFuzzerTestOneInput(memcpy(exact, data, size), size);
    free(exact);
}

int main(int argc, char **argv) {
    static uint8_t input[1 << 20];
    uint64_t state = 1;
    REQUIRE(argc > 1);
    long count = strtol(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t size = fread(input, 1, sizeof input, file);
        (void)fclose(file);
        for (int variant = 0; variant < (count ? VARIANTS : 1); variant++) {
            try_input(input, size);
            for (size_t at = 0; at < SETTING_BYTES; at++)
                input[at] = (uint8_t)next_random(&state);
        }
    }
    for (long seed = 0; seed < count; seed++) {
        size_t size = (size_t)(next_random(&state) % LONGEST_RANDOM);
        for (size_t at = 0; at < size; at++)
            input[at] = (uint8_t)next_random(&state);
        try_input(input, size);
    }
    return 0;
}
