#include "list/waiting.h"

enum { SHARE_OF_ARENA = 64 };

typedef struct __attribute__((may_alias)) {
    nc_short_row head;
    nc_row row;
} long_row;

void nc_waiting_init(nc_waiting_rows *rows, nc_stage *stage) {
    *rows = (nc_waiting_rows){0};
    nc_tape_init(&rows->tape, stage->tables, stage->spill, stage->tables->size / SHARE_OF_ARENA);
}

static void put_bytes(nc_tape *tape, const void *bytes, size_t size) {
    const size_t padded = nc_record_size(size);
    memcpy(memset(nc_tape_add(tape, padded), 0, padded), bytes, size);
}

void nc_put_long_row(nc_waiting_rows *rows, int64_t time, const nc_row *row) {
    put_bytes(&rows->tape, &(long_row){{.time = time, .kind = NC_LONG_ROW}, *row},
              sizeof(long_row));
    for (size_t done = 0; done < row->name.size; done += NC_SHORT_NAME)
        put_bytes(&rows->tape, row->name.data + done, NC_MIN(row->name.size - done, NC_SHORT_NAME));
}

void nc_take_long_row(nc_waiting_rows *rows, nc_row *row) {
    nc_tape *tape = &rows->tape;
    *row = ((const long_row *)nc_tape_peek(tape))->row;
    tape->at += nc_record_size(sizeof(long_row));
    for (rows->name.count = 0; rows->name.count < row->name.size;) {
        size_t size = NC_MIN(row->name.size - rows->name.count, NC_SHORT_NAME);
        nc_blob_append(tape->arena, &rows->name, (nc_bytes){nc_tape_peek(tape), size});
        tape->at += nc_record_size(size);
    }
    row->name = nc_blob_bytes(&rows->name);
}
