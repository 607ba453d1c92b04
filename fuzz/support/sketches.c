#include "fuzz/support/sketches.h"

#include <inttypes.h>

const char sketch_prelude[] = "1{6{1{1:6 2:1} 1{1:5 2:1}} 10:9}"
                              "1{45{1{1:'Linux' 3:'6.1' 4:'aarch64'}} 10:9}"
                              "1{1{1:0 11{1:65536 2{1:'step' 2{1:'track_event_type' 3:1 5:5} "
                              "2{1:'slice_name' 3:2 5:9}}}} 10:9}";

#define SDK "track_event"
#define PRINT "ftrace/print"
#define BUFFER "graphics_frame_event"
#define LEGACY(name, phase, id) "11{22:'io' 23:'" name "' 6{2:" #phase " " id "}}"

/* clang-format off */
const sketch sketches[] = {
    /* Each event ends one slice and begins the next: a device's power, and firmware. */
    {{"K 489{1:'disk' 2:1}", "K 489{1:'disk' 2:0}", "K 489{1:'disk' 2:3}", "K 489{1:'disk' 2:2}"},
     {{0, 1, "Resuming", "", "ftrace/rpm_status", ON_NOBODY, 0},
      {1, 2, "Active", "", "ftrace/rpm_status", ON_NOBODY, 0},
      {2, 3, "Suspending", "", "ftrace/rpm_status", ON_NOBODY, 0}}},
    {{"K 600{1:$T 3:'io' 4:'load' 5:1}", "K 600{1:$T 3:'gfx' 4:'draw' 5:1}", "K 600{1:$T 5:0}"},
     {{0, 1, "load", "io", "ftrace/fwtp_perfetto_slice", ON_NOBODY, 0},
      {1, 2, "draw", "gfx", "ftrace/fwtp_perfetto_slice", ON_NOBODY, 0}}},

    /* A suspend that fails, whose last event ends two slices. */
    {{"K 113{1:'suspend_enter' 2:3 3:1}", "K 113{1:'thaw_processes' 3:1}", "K 113{1:'thaw_processes'}"},
     {{0, 2, "suspend_enter(3)", "", "ftrace/suspend_resume", ON_NOBODY, 0},
      {1, 2, "thaw_processes(0)", "", "ftrace/suspend_resume", ON_NOBODY, 0}}},

    /* A kernel wakelock, and a queue of GPU jobs. */
    {{"K 404{1:'radio'}", "K 404{1:'radio'}", "K 405{1:'radio'}", "K 405{1:'radio'}"},
     {{0, 3, "Wakelock(radio)", "", "ftrace/wakeup_source_activate", ON_NOBODY, 0}}},
    {{"K 412{2:$I1 6:'gfx'}", "K 412{2:$I2 6:'gfx'}", "K 413{1:$I1}", "K 413{1:$I2}"},
     {{0, 2, "job", "", "ftrace/drm_run_job", ON_NOBODY, 0},
      {2, 3, "job", "", "ftrace/drm_sched_process_job", ON_NOBODY, 0}}},

    /* Slices that are reported afterwards: in two halves, and in one. */
    {{"K 536{2:$I 3:1000}", "K 537{1:1 2:$I 6:1000 7:1048}"},
     {{0, 2500, "GPU", "", "ftrace/kgsl_adreno_cmdbatch_retired", ON_NOBODY, 0}}},
    {{"K 488{1:1 2:$I 3:$T 4:$U 5:250}"},
     {{0, 500, "%50.00", "", "ftrace/gpu_work_period", ON_NOBODY, 0}}},

    /* A graphics buffer, up to its latch. */
    {{"57{1{2:1 3:'ui' 5:7}}", "57{1{1:$I 2:2 3:'ui' 5:7}}", "57{1{1:$I 2:4 3:'ui' 5:7}}"},
     {{0, 0, "Dequeue", "", BUFFER, ON_NOBODY, 0},
      {1, 1, "Queue", "", BUFFER, ON_NOBODY, 0},
      {2, 2, "AcquireFenceSignaled", "", BUFFER, ON_NOBODY, 0},
      {0, 1, "$I", "", BUFFER, ON_NOBODY, 0},
      {1, 2, "$I", "", BUFFER, ON_NOBODY, 0}}},

    /* Events that are counters too. */
    {{"K 351{1:$I 2:4096 3:4096}", "K 351{1:$I 2:-4096 3:0}"},
     {{0, 1, "4 kB", "", "ftrace/dma_heap_stat", ON_NOBODY, 0}}},

    /* Other tracks of a thread: functions, of which one has lost its exit, and described events. */
    {{"K 437{2:1}", "K 437{2:2}", "K 438{3:1}", "K 437{2:3}", "K 438{3:3}"},
     {{0, 2, "0x1", "", "ftrace/funcgraph_entry", BESIDE_THREAD, 0},
      {1, 2, "0x2", "", "ftrace/funcgraph_entry", BESIDE_THREAD, 1},
      {3, 4, "0x3", "", "ftrace/funcgraph_entry", BESIDE_THREAD, 0}}},
    {{"K 65536{1:66 2:'load'}", "K 65536{1:69 2:''}"},
     {{0, 1, "load", "", "ftrace/step", BESIDE_THREAD, 0}}},

    /* Tracks of a process: atrace's named ones, and kills. */
    {{"K 3{2:'G|$P|jobs|wait|$I'}", "K 3{2:'N|$P|jobs|draw'}", "K 3{2:'H|$P|jobs|$I'}"},
     {{0, 2, "wait", "", PRINT, ON_PROCESS, 0}, {1, 1, "draw", "", PRINT, ON_PROCESS, 0}}},
    {{"K 3{2:'B|$P|lmk,$P,1,900'}", "K 3{2:'E|$P'}"},
     {{0, 1, "lmk,$P,1,900", "", PRINT, ON_THREAD, 0}, {0, 0, "mem.lmk", "", PRINT, ON_PROCESS, 0}}},

    /* On a thread, events that end one slice and make another. */
    {{"K 329{1:64}", "K 3{2:'B|$P|draw'}", "K 330{1:64}", "K 329{1:64}", "K 3{2:'E|$P'}",
      "K 330{1:64}"},
     {{0, 1, "sys_write", "", "ftrace/sys_enter", ON_THREAD, 0},
      {1, 4, "draw", "", PRINT, ON_THREAD, 0},
      {3, 4, "sys_write", "", "ftrace/sys_enter", ON_THREAD, 1}}},
    {{"K 445{1:7}", "K 446{1:0}"},
     {{0, 1, "trusty_smc:r0= 7", "tipc", "ftrace/trusty_smc", ON_THREAD, 0},
      {1, 1, "trusty_smc_done:r0= 0", "tipc", "ftrace/trusty_smc_done", ON_THREAD, 0}}},
    {{"K 53{}", "K 54{}", "K 55{}"},
     {{0, 1, "binder lock waiting", "binder", "ftrace/binder_lock", ON_THREAD, 0},
      {1, 2, "binder lock held", "binder", "ftrace/binder_locked", ON_THREAD, 0}}},

    /* A binder call that fails. */
    {{"K 485{1:1077961472}", "K 50{1:$I}", "K 486{1:29190}", "K 486{1:29189}"},
     {{1, 3, "binder transaction", "binder", "ftrace/binder_transaction", ON_THREAD, 0}}},

    /* A child that only its parent ends. */
    {{"11{9:1 11:$H 23:'layer'}", "11{9:1 11:$H 23:'load'}", "11{9:2 11:$H 23:'layer'}",
      "11{9:3 11:$H 23:'draw'}"},
     {{0, 2, "layer", "", SDK, ON_THREAD, 0},
      {1, 2, "load", "", SDK, ON_THREAD, 1},
      {3, 3, "draw", "", SDK, ON_THREAD, 0}}},

    /* Legacy async slices with a global id: with a step, and nested. */
    {{LEGACY("steps", 83, "6:$I"), LEGACY("steps", 84, "6:$I"), LEGACY("steps", 70, "6:$I")},
     {{0, 2, "steps", "io", SDK, ON_NOBODY, 0}, {1, 1, "steps", "io", SDK, ON_NOBODY, 1}}},
    {{LEGACY("load", 98, "6:$I"), LEGACY("wait", 98, "6:$I"), LEGACY("wait", 101, "6:$I"),
      LEGACY("load", 101, "6:$I")},
     {{0, 3, "load", "io", SDK, ON_NOBODY, 0}, {1, 2, "wait", "io", SDK, ON_NOBODY, 1}}},

    /* Payloads with tracks of their own. */
    {{"88{1:1 2:'wlan0' 4:7}", "92{2{2:'lo'} 5:9 6:2000 7:900}", "114{1:1 4:500}", "46{1:'crash'}",
      "84{1{29{1:2}}}", "65{2{1:1000 2:$P 3:$H}}"},
     {{0, 0, "uid=7", "", "network_packet", ON_NOBODY, 0},
      {1, 2000, "uid=0", "", "network_packet_bundle", ON_NOBODY, 0},
      {2, 500, "BluetoothTraceEvent", "", "bluetooth_trace_event", ON_NOBODY, 0},
      {3, 3, "crash", "", "trigger", ON_NOBODY, 0},
      {4, 4, "screen_state_changed", "", "statsd_atom", ON_NOBODY, 0},
      {5, 1000, "vkQueueSubmit", "", "vulkan_api_event", ON_NOBODY, 0}}},
};
/* clang-format on */

const size_t sketch_count = sizeof sketches / sizeof *sketches;

void fill_in(const char *text, sketch_values values, char *filled, size_t size) {
    for (size_t at = 0; (filled[at] = *text) != '\0'; text++) {
        REQUIRE(at + sizeof "-9223372036854775808" < size);
        if (*text != '$') {
            at++;
            continue;
        }
        text++;
        at += (size_t)snprintf(filled + at, size - at, "%" PRId64,
                               *text == 'T'   ? values.time
                               : *text == 'U' ? values.time + 500
                               : *text == 'P' ? values.pid
                               : *text == 'H' ? values.tid
                                              : values.id);
    }
}

/* Returns what follows the message's closing brace. NOLINTNEXTLINE(misc-no-recursion) */
static char *append_fields(bytes *to, char *text) {
    while (*(text += strspn(text, " ")) != '\0' && *text != '}') {
        unsigned number = (unsigned)strtoul(text, &text, 10);
        if (*text++ == '{') {
            bytes inner = {0};
            text = append_fields(&inner, text);
            append_message(to, number, &inner, false);
            release(&inner);
        } else if (*text == '\'') {
            size_t size = strcspn(++text, "'");
            append_field(to, number, (view){(const uint8_t *)text, size});
            text += size + 1;
        } else {
            append_number(to, number, (uint64_t)strtoll(text, &text, 10));
        }
    }
    return text + (*text == '}');
}

void append_notation(bytes *to, const char *text, sketch_values values) {
    char filled[2 * sizeof sketch_prelude];
    fill_in(text, values, filled, sizeof filled);
    append_fields(to, filled);
}
