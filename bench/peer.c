/* The frame of a peer: peer FILE > OUTPUT */
#include "bench/peer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clock/clocks.h"
#include "fuzz/support/support.h"

enum { WORKSPACE = 1 << 30, LARGEST_PACKET = 1 << 26, MOST_SEQUENCES = 1 << 20 };

static nc_clocks clocks;
static nc_reading readings[NC_MAX_READINGS];
static size_t reading_count;
static uint32_t default_clocks[MOST_SEQUENCES];

void peer_add_reading(uint64_t sequence, uint64_t clock, uint64_t value, bool is_delta,
                      uint64_t unit) {
    REQUIRE(reading_count < NC_MAX_READINGS);
    readings[reading_count++] =
        (nc_reading){nc_clock_on(NC_HOST, (uint32_t)sequence, (uint32_t)clock), is_delta,
                     (int64_t)value, unit ? (int64_t)unit : 1};
}

void peer_end_snapshot(void) {
    if (reading_count > 0)
        nc_clocks_add(&clocks, readings, reading_count, NC_BOOTTIME);
    reading_count = 0;
}

bool peer_convert(peer_packet *packet) {
    uint32_t *by_default = &default_clocks[packet->sequence % MOST_SEQUENCES];
    if (packet->default_clock)
        *by_default = packet->default_clock;
    uint32_t id = packet->clock ? packet->clock : *by_default;
    if (!packet->has_time || !id)
        return false;
    uint32_t clock = nc_clocks_find(&clocks, nc_clock_on(NC_HOST, packet->sequence, id));
    int64_t ns;
    if (clock == NC_NONE || !nc_clocks_read(&clocks, clock, (int64_t)packet->time, true, &ns) ||
        nc_clocks_convert(&clocks, clock, ns, &ns) != NC_CONVERTED)
        return false;
    packet->time = (uint64_t)ns;
    return true;
}

int main(int count, char **arguments) {
    static nc_faults faults;
    static nc_arena arena;
    static uint8_t workspace[WORKSPACE], packet[LARGEST_PACKET];
    int file = count == 2 ? open(arguments[1], O_RDONLY) : -1;
    REQUIRE(file >= 0);
    view trace = {.size = (size_t)lseek(file, 0, SEEK_END)};
    trace.data = mmap(NULL, trace.size, PROT_READ, MAP_PRIVATE, file, 0);
    REQUIRE(trace.data != MAP_FAILED);
    nc_arena_init(&arena, workspace, WORKSPACE, &faults, 1, "bytes");
    nc_clocks_init(&clocks, &arena, UINT64_MAX, nc_clock_on(NC_HOST, 0, NC_BOOTTIME));
    bytes out = {0};
    for (wire_field next; next_field(&trace, &next);) {
        size_t size = peer_rewrite(next.contents.data, next.contents.size, packet, sizeof packet);
        append_field(&out, 1, (view){packet, size});
        if (out.size > 1 << 16 || trace.size == 0) {
            REQUIRE(fwrite(out.data, out.size, 1, stdout) == 1);
            out.size = 0;
        }
    }
    release(&out);
    return 0;
}
