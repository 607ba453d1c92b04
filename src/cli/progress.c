#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/messages.h"

#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.2
#define LONG_WAIT_SECONDS 1.0

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_begin(cli_progress *progress, const cli_command *command, const cli_input *input) {
    double started = seconds_now();
    *progress = (cli_progress){.input = input,
                               .draws = !command->quiet && isatty(STDERR_FILENO),
                               .may_announce = !command->quiet && !reads_twice(&command->job),
                               .started = started,
                               .pass_started = started,
                               .pass = 1};
}

static void draw(const cli_progress *progress, double time) {
    const cli_input *input = progress->input;
    double done = (double)progress->position;
    double rate = (done - (double)progress->pass_offset) / (time - progress->pass_started + 1e-9);
    double size = input->can_seek            ? (double)input->file.st_size - (double)input->origin
                  : input->end != UINT64_MAX ? (double)input->end
                                             : 0;
    char pass[32] = "", left[64] = "", line[192];
    if (progress->pass > 1)
        (void)snprintf(pass, sizeof pass, "reading %u: ", progress->pass);
    if (size > done && rate > 0)
        (void)snprintf(left, sizeof left, ", %.0f%%, %.0f s left", 100 * done / size,
                       (size - done) / rate);
    (void)snprintf(line, sizeof line, "normclock: %s%.0f MB, %.0f MB/s%s", pass, done / 1e6,
                   rate / 1e6, left);
    show_status(line);
}

static void watch_wait(cli_progress *progress, uint64_t waiting_at) {
    double time = seconds_now();
    if (progress->wait_started == 0)
        progress->wait_started = time;
    double patience = progress->wait_started + LONG_WAIT_SECONDS - time;
    if (patience > 0 &&
        input_is_ready(progress->input, progress->position, (int)(patience * 1000) + 1))
        return;
    say("%s: byte %" PRIu64
        ": a packet has no path to the output clock yet, so the output is waiting "
        "for later snapshots; --lookahead=SIZE bounds the wait",
        progress->input->name, waiting_at);
    progress->may_announce = false;
}

void progress_update(cli_progress *progress, const normclock *job) {
    uint64_t position = normclock_position(job), waiting_at;
    bool went_back = position < progress->position;
    progress->position = position;
    if (!normclock_is_waiting(job, &waiting_at))
        progress->wait_started = 0;
    else if (progress->may_announce)
        watch_wait(progress, waiting_at);
    if (!progress->draws)
        return;
    double time = seconds_now();
    if (went_back) {
        progress->pass++;
        progress->pass_started = time;
        progress->pass_offset = position;
    }
    if (time - progress->started >= QUIET_SECONDS && time - progress->drawn >= REDRAW_SECONDS) {
        progress->drawn = time;
        draw(progress, time);
    }
}
