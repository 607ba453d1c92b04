/* Normalizes a file with the library: embed TRACE > OUTPUT */
#include <normclock.h>
#include <stdio.h>
#include <stdlib.h>

static bool write_out(void *file, unsigned piece, const void *data, size_t size) {
    (void)piece;
    return fwrite(data, 1, size, file) == size;
}

static bool pump(normclock *job, FILE *input) {
    static char chunk[1 << 16];
    normclock_status status = NORMCLOCK_OK;
    while (status == NORMCLOCK_OK || status == NORMCLOCK_SEEK) {
        if (status == NORMCLOCK_SEEK && fseek(input, (long)normclock_position(job), SEEK_SET))
            return false;
        size_t size = fread(chunk, 1, sizeof chunk, input);
        if (ferror(input))
            return false;
        status = size > 0 ? normclock_push(job, chunk, size) : normclock_finish(job);
    }
    return status == NORMCLOCK_DONE;
}

int main(int count, char **arguments) {
    normclock_options options = normclock_defaults();
    options.write = write_out;
    options.context = stdout;
    options.limits.packet_bytes = 16 << 20;
    options.limits.sequences = 10000;
    options.limits.snapshots = 100000;

    size_t size = normclock_workspace_size(&options);
    void *workspace = malloc(size);
    FILE *input = count == 2 ? fopen(arguments[1], "rb") : NULL;
    normclock *job = workspace && input ? normclock_open(&options, workspace, size) : NULL;
    bool is_done = job && pump(job, input) && fflush(stdout) == 0;
    if (!is_done)
        (void)fprintf(stderr, "%s\n",
                      job && normclock_error(job) ? normclock_error(job)->text
                                                  : "cannot read or write");
    if (job) {
        for (size_t i = 0; normclock_notice_at(job, i); i++)
            (void)fprintf(stderr, "%s\n", normclock_notice_at(job, i)->text);
        normclock_close(job);
    }
    free(workspace);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
