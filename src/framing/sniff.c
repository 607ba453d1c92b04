#include "framing/sniff.h"

#include "framing/unpacker.h"

enum { TAR_MAGIC_AT = 257 };

#define UNPACK ", which only a command with libarchive reads; unpack it with "
#define TOO_DEEP "a file with more than 3 layers of compression; decompress it once first"
_Static_assert(NC_MOST_LAYERS == 3, "TOO_DEEP names the limit");

static bool is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_text(nc_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] < ' ' && !is_space(bytes.data[i]))
            return false;
    return true;
}

bool nc_is_surely_protobuf(nc_bytes start) {
    /* A packet's tag is a newline, and '{' is a likely length: only what follows can tell. */
    start.size = NC_MIN(start.size, NC_SNIFF_BYTES);
    return start.size > 0 && start.data[0] == '\n' && !is_text(start);
}

static bool contains(nc_bytes text, const char *word) {
    for (; text.size > 0; text = nc_after(text, 1))
        if (nc_starts_with(text, nc_string(word)))
            return true;
    return false;
}

static const char *text_format(nc_bytes text) {
    if (nc_starts_with(text, NC_LITERAL("\xef\xbb\xbf")))
        text = nc_after(text, 3);
    while (text.size > 0 && is_space(text.data[0]))
        text = nc_after(text, 1);
    if (nc_format_of(text))
        return "JSON in UTF-16; pipe it through iconv -f utf-16 -t utf-8";
    if (text.size > 0 && (text.data[0] == '{' || text.data[0] == '['))
        return "text; a JSON trace begins with {\" or [{";
    if (contains(text, "# tracer") || contains(text, "TRACE:") || contains(text, "TASK-PID") ||
        contains(text, "tracing_mark_write:") || contains(text, "sched_switch:") ||
        contains(text, "Android System Trace"))
        return "systrace text, whose times are on one clock already; open it in Perfetto as it is";
    if (contains(text, "<!DOCTYPE html") || contains(text, "<!doctype html") ||
        contains(text, "<!DOCTYPE HTML") || contains(text, "<html") || contains(text, "<HTML"))
        return "a web page; if it came from a link to a trace, download the raw file instead";
    if (contains(text, "packet {") || contains(text, "packet{") || contains(text, "packet: {") ||
        contains(text, "packet <") || contains(text, "buffers {") || contains(text, "buffers: {"))
        return "a text proto; encode it with protoc --encode=perfetto.protos.Trace";
    return NULL;
}

/* Windows editors and PowerShell save text as UTF-16. Its ASCII is every other byte. */
static nc_bytes narrowed(nc_bytes wide, uint8_t *to) {
    size_t size = 0;
    for (size_t i = wide.data[0] == 0xff ? 2 : 3; i < wide.size; i += 2)
        to[size++] = wide.data[i];
    return (nc_bytes){to, size};
}

const char *nc_other_format(nc_bytes start) {
    static const struct {
        const char *magic, *what;
    } formats[] = {
        {"SIMPLEPERF", "a report of simpleperf's; give the perf.data that it was made from"},
        {"PK\3\4", "a zip archive" UNPACK "unzip"},
        {"PK\5\6", "an empty zip archive"},
        {"\3757zXZ", "an xz file; pipe it through xz -d"},
        {"BZh", "a bzip2 file; pipe it through bzip2 -d"},
        {"\4\42\115\30", "an lz4 file; pipe it through lz4 -d"},
        {"\37\213\10", TOO_DEEP},
        {"\50\265\57\375", TOO_DEEP},
    };
    start.size = NC_MIN(start.size, NC_SNIFF_BYTES);
    if (start.size == 0 || nc_is_surely_protobuf(start))
        return NULL;
    for (size_t i = 0; i < NC_COUNT(formats); i++)
        if (nc_starts_with(start, nc_string(formats[i].magic)))
            return formats[i].what;
    if (start.size > TAR_MAGIC_AT &&
        nc_starts_with(nc_after(start, TAR_MAGIC_AT), NC_LITERAL("ustar")))
        return "a tar archive" UNPACK "tar -x";

    uint8_t ascii[NC_SNIFF_BYTES / 2];
    if (nc_starts_with(start, NC_LITERAL("\xff\xfe")) ||
        nc_starts_with(start, NC_LITERAL("\xfe\xff"))) {
        const char *format = text_format(narrowed(start, ascii));
        return format ? format
                      : "UTF-16 text; if PowerShell's > wrote it, copy the trace again as binary";
    }
    if (nc_starts_with(start, NC_LITERAL("TRACE:\n")))
        return text_format(start); /* atrace -z follows this line with binary. */
    if (!is_text(start))
        return NULL;
    const char *format = text_format(start);
    return format || start.data[0] == '\n' ? format : "text";
}
