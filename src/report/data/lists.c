/* Lists with budgets, and the values that several of them have. */
#include <inttypes.h>

#include "report/data/data.h"

void nc_begin_list(nc_page_data *data, const char *name, size_t budget_kib) {
    nc_printf(data->out, ",\n\"%s\":{\"rows\":[", name);
    data->limit += budget_kib * NC_KIB;
    data->item = data->out->at;
    data->is_full = false;
}

static void separate(nc_page_data *data) {
    if (data->out->at[-1] != '[')
        nc_put_byte(data->out, ',');
}

static void settle_item(nc_page_data *data) {
    data->is_full |= !nc_has_room(data);
    if (data->is_full)
        data->out->at = data->item;
    data->item = data->out->at;
}

bool nc_next_row(nc_page_data *data) {
    settle_item(data);
    if (data->is_full)
        return false;
    separate(data);
    nc_put_byte(data->out, '[');
    return true;
}

void nc_end_rows(nc_page_data *data, uint64_t count) {
    settle_item(data);
    nc_printf(data->out, "],\"count\":%" PRIu64, count);
}

void nc_end_list(nc_page_data *data, uint64_t count) {
    nc_end_rows(data, count);
    nc_put_byte(data->out, '}');
}

void nc_put_whole(nc_page_data *data, int64_t number) {
    separate(data);
    if (number == NC_NO_ID)
        nc_put_string(data->out, "null");
    else
        nc_put_integer(data->out, number);
}

void nc_put_name(nc_page_data *data, nc_bytes name) {
    separate(data);
    nc_put_byte(data->out, '"');
    if (name.data)
        nc_put_json_text(data->out, (nc_bytes){name.data, NC_MIN(name.size, NC_LONGEST_NAME)});
    nc_put_string(data->out, name.size > NC_LONGEST_NAME ? "\\u2026\"" : "\"");
}

void nc_put_task(nc_page_data *data, const nc_task *task) {
    nc_put_whole(data, nc_id_of_task(task));
    nc_put_name(data, nc_name_of_task(&data->reporter->playback, task));
}

/* One that the trace does not name goes by its main thread's name. */
void nc_put_process(nc_page_data *data, const nc_task *process) {
    const nc_tasks *tasks = data->model->final;
    uint32_t main = process && !process->name
                        ? nc_thread_at(tasks, process->machine, process->id, process->since)
                        : NC_NONE;
    nc_put_task(data, main == NC_NONE ? process : &tasks->threads.at[main].task);
}

void nc_put_machine(nc_page_data *data, uint32_t machine) {
    nc_put_whole(data, machine == NC_HOST ? 0 : nc_machine_id(&data->reporter->playback, machine));
}

nc_owner nc_owner_of_row(const nc_page_data *data, const nc_report_row *row) {
    return row->track == NC_NONE ? nc_owner_of_thread(data->model->final, row->thread)
                                 : nc_owner_of(data->model, row->track);
}
