// The balance sheet's logic: sorting mappings, dividing what they share, pacing, and telling steady growth.
#include "runtime/memory/memory_claims.h"
#include "runtime/memory/own_memory.h"
#include "runtime/memory/survey_pace.h"
#include "runtime/memory/trend.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static const char smaps[] = "c0000000-c4000000 rw-p 00000000 00:00 0 \nRss: 1 kB\nVmFlags: rd wr ac\n"
                            "5000000000-5000100000 rw-p 00000000 00:00 0   [heap]\nRss: 2 kB\nVmFlags: rd wr\n"
                            "7f0000000000-7f0000021000 rw-p 00000000 00:00 0\nRss: 4 kB\nVmFlags: rd wr nr\n"
                            "7f0004000000-7f0004004000 ---p 00000000 00:00 0\nRss: 0 kB\nVmFlags: mr\n"
                            "7f0004004000-7f0004100000 rw-p 00000000 00:00 0\nRss: 8 kB\nVmFlags: rd wr nh\n"
                            "7f0005000000-7f0005100000 rwxp 00000000 00:00 0\nRss: 16 kB\nVmFlags: rd wr ex\n"
                            "7f0006000000-7f0006100000 r--s 00000000 08:01 7  /data/an index\nRss: 32 kB\n"
                            "7f0007000000-7f0007001000 r--p 00000000 08:01 8  /lib/libjtally.so\nRss: 64 kB\n"
                            "7f0007001000-7f0007002000 r-xp 00001000 08:01 8  /lib/libjtally.so\nRss: 128 kB\n"
                            "7f0009000000-7f0009100000 r--s 00000000 08:01 9  /jdk/lib/modules\nRss: 256 kB\n"
                            "7f000a000000-7f000a100000 rw-p 00000000 00:00 0\nRss: 512 kB\nVmFlags: rd wr ac\n";
static const struct landmarks landmarks = {0xc0000000, 0x100000000, 0x7f0007001010};

static struct mapping_totals add_up_text(char *text, size_t size) {
    FILE *list = fmemopen(text, size, "r");
    struct mapping_totals totals = mappings_add_up(list, -1, &landmarks);
    fclose(list);
    return totals;
}

static void sorts_each_kind_of_mapping(void **state) {
    (void)state;
    struct mapping_totals totals = add_up_text((char *)smaps, strlen(smaps));
    const uint64_t kilobytes[MEMORY_PARTS] = {
        [PART_HEAP] = 1,    [PART_MALLOC_USED] = 2 + 4, [PART_STACKS] = 8,      [PART_CODE] = 16,
        [PART_MAPPED] = 32, [PART_JTALLY] = 64 + 128,   [PART_LIBRARIES] = 256, [PART_UNEXPLAINED] = 512};
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        assert_int_equal(totals.resident[part], kilobytes[part] << 10);
    assert_int_equal(totals.count, 11);
}

static void survives_damaged_lists(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[sizeof smaps];
        memcpy(text, smaps, sizeof text);
        for (int i = 0; i < 8; i++)
            text[(size_t)rand_r(&seed) % sizeof text] = "0f- \n/"[rand_r(&seed) % 7];
        assert_in_range(add_up_text(text, 1 + (size_t)rand_r(&seed) % sizeof text).count, 0, 11 + 8);
    }
}

// As it reads a process too large for smaps.
static void samples_the_pages_of_a_large_mapping(void **state) {
    (void)state;
    char *heap = mmap(NULL, GIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(heap, MAP_FAILED);
    assert_int_equal(madvise(heap, GIB, MADV_DONTFORK), 0); // which keeps it apart from its neighbours
    memset(heap + 100 * MIB, 1, 96 * MIB);
    FILE *list = fopen("/proc/self/maps", "re");
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    struct mapping_totals totals =
        mappings_add_up(list, pagemap, &(struct landmarks){(uintptr_t)heap, (uintptr_t)heap + GIB, 0});
    assert_in_range(totals.resident[PART_HEAP], 90 * MIB, 102 * MIB);
    fclose(list);
    close(pagemap);
    munmap(heap, GIB);
}

static void gives_no_claim_more_than_is_resident(void **state) {
    (void)state;
    struct mapping_totals mappings = {.resident = {[PART_MALLOC_USED] = 50, [PART_UNEXPLAINED] = 100}};
    struct memory_claims claims = {
        .metaspace = 20, .card_tables = 3, .mark_bitmaps = 2, .malloc = {30, 900, 25}, .direct = 35};
    uint64_t resident[MEMORY_PARTS];
    memory_claims_settle(&mappings, &claims, resident);
    const uint64_t right[MEMORY_PARTS] = {[PART_METASPACE] = 20,   [PART_GC_TABLES] = 5,    [PART_DIRECT] = 35,
                                          [PART_MALLOC_USED] = 20, [PART_MALLOC_FREE] = 20, [PART_UNEXPLAINED] = 50};
    assert_memory_equal(resident, right, sizeof right);
}

static void widens_the_figures_of_an_old_glibc(void **state) {
    (void)state;
    assert_int_equal(c_allocator_widen(5 * MIB, 80 * MIB), 5 * MIB);
    assert_int_equal(c_allocator_widen((uint32_t)(9 * GIB), 9 * GIB + 300 * MIB), 9 * GIB);
    assert_int_equal(c_allocator_widen((uint32_t)(8 * GIB + MIB), 8 * GIB - 300 * MIB), 8 * GIB + MIB);
}

static void spends_a_fixed_share_on_costly_surveys(void **state) {
    (void)state;
    struct survey_pace pace = {0};
    uint64_t surveys = 0;
    for (uint64_t now = 0; now < 4000 * UNITS_SECOND; now += UNITS_SECOND) {
        if (survey_pace_allows(&pace, now, true)) {
            pace.spent += (int64_t)UNITS_SECOND;
            surveys++;
        }
    }
    assert_in_range(surveys, 10, 11);
}

static double rate_of(double (*level)(double seconds)) {
    struct balance_sheet *sheet = NULL;
    assert_non_null(balance_append(&sheet, 101));
    for (size_t i = 0; i < sheet->count; i++)
        sheet->readings[i] = (struct memory_reading){i * 1000000, .resident[PART_DIRECT] = (uint64_t)level((double)i)};
    double rate = trend_of_part(sheet, PART_DIRECT).per_second;
    balance_free(&sheet);
    return rate;
}

static double leak_under_garbage(double seconds) {
    return 1000 * seconds + 2000 * fmod(seconds, 10);
}

static double late_leak(double seconds) {
    return 1000 * fmax(0, seconds - 65);
}

static double sawtooth(double seconds) {
    return 1000 * fmod(seconds, 17);
}

static double warm_up(double seconds) {
    return 1e6 * (1 - exp(-seconds / 12));
}

static double ramp_that_ended(double seconds) {
    return 1000 * fmin(seconds, 75);
}

static void tells_steady_growth_from_the_rest(void **state) {
    (void)state;
    assert_in_range(lround(rate_of(leak_under_garbage)), 950, 1050);
    assert_in_range(lround(rate_of(late_leak)), 900, 1050);
    assert_int_equal(lround(rate_of(sawtooth)), 0);
    assert_int_equal(lround(rate_of(warm_up)), 0);
    assert_int_equal(lround(rate_of(ramp_that_ended)), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_each_kind_of_mapping),
        cmocka_unit_test(survives_damaged_lists),
        cmocka_unit_test(samples_the_pages_of_a_large_mapping),
        cmocka_unit_test(gives_no_claim_more_than_is_resident),
        cmocka_unit_test(widens_the_figures_of_an_old_glibc),
        cmocka_unit_test(spends_a_fixed_share_on_costly_surveys),
        cmocka_unit_test(tells_steady_growth_from_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
