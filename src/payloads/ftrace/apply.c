/* Makes events by the rules in rules.c. */
#include "payloads/ftrace/rules.h"

static unsigned wants_served_by(const nc_rule *rule) {
    switch (rule->type) {
    case NC_COUNTER:
    case NC_CHARGE: return NC_WANTS_ROWS | NC_WANTS_COUNTERS;
    case NC_ADDEND:
    case NC_CLAIM: return NC_WANTS_COUNTERS;
    case NC_LEVEL:
    case NC_TALLY: return NC_WANTS_SERIALS;
    default: return NC_WANTS_SLICES;
    }
}

void nc_find_rules(uint32_t field, nc_event_class *class) {
    for (const nc_rule *rule = nc_rules; rule < nc_rules + nc_rule_count; rule++) {
        if (field < rule->event || field > NC_MAX(rule->event, rule->last_event))
            continue;
        if (class->rule_count++ == 0)
            class->first_rule = (uint16_t)(rule - nc_rules);
        class->wants |= wants_served_by(rule);
        class->is_retimed |= rule->time || rule->duration;
    }
}

NC_INLINE uint64_t number_in(const nc_kernel_event *event, unsigned field) {
    if (field == NC_ITS_CPU)
        event->ftrace->depends_on |= NC_ON_ITS_CPU;
    return field < NC_LOW_FIELDS    ? nc_field_of(event, field)
           : field == NC_ITS_THREAD ? event->tid
           : field == NC_ITS_CPU    ? event->cpu
           : field == NC_ITS_FIELD  ? event->field
                                    : event->number;
}

NC_INLINE bool holds(const nc_kernel_event *event, nc_condition when) {
    int64_t number = (int64_t)number_in(event, when.field);
    switch (when.comparison) {
    case NC_IS: return number == when.number;
    case NC_IS_NOT: return number != when.number;
    case NC_IS_BELOW: return number < when.number;
    case NC_IS_ABOVE: return number > when.number;
    default: return true;
    }
}

static nc_bytes word_for(const nc_word *words, uint64_t number) {
    while (words->number != NC_OTHER_NUMBERS && words->number != (int32_t)number)
        words++;
    return words->word ? nc_string(words->word) : NC_ABSENT;
}

/* Writes backwards from `end`. */
static nc_bytes digits_of(uint64_t number, char conversion, uint8_t *end) {
    bool is_negative = conversion == 'd' && (int64_t)number < 0;
    bool is_hexadecimal = (conversion == 'x' || conversion == 'k') && number != 0;
    const uint8_t *shortest = end - (conversion == '3' ? 3 : 1);
    uint8_t *at = end;
    for (number = is_negative ? -number : number; number != 0 || at > shortest;) {
        *--at = (uint8_t) "0123456789abcdef"[is_hexadecimal ? number % 16 : number % 10];
        number = is_hexadecimal ? number / 16 : number / 10;
    }
    if (is_hexadecimal)
        *--at = 'x';
    if (is_hexadecimal || is_negative)
        *--at = is_negative ? '-' : '0';
    return nc_between(at, end);
}

/* NC_ABSENT if there is no word for one of its numbers. It stays until the next call. */
static nc_bytes expand(const nc_kernel_event *event, const nc_rule *rule, const nc_template *text) {
    nc_parser *parser = event->parser;
    nc_blob *out = &event->ftrace->text;
    const uint8_t *field = text->fields;
    out->count = 0;
    for (const char *at = text->format; *at;) {
        uint8_t digits[NC_INTEGER_ROOM];
        nc_bytes part = {(const uint8_t *)at, 0};
        if (*at != '%') {
            while (*at && *at != '%')
                at++, part.size++;
        } else {
            char conversion = at[1];
            uint64_t number = number_in(event, *field);
            part = NC_ABSENT;
            event->ftrace->depends_on |= conversion == 'k' ? NC_ON_MORE : 0;
            if (conversion == 's')
                part = *field == NC_PREPARED ? event->text : nc_bytes_of(&event->fields, *field);
            else if (conversion == 'k')
                part = nc_interned_text(&parser->scopes, parser->sequence,
                                        InternedData_kernel_symbols_tag, number);
            else if (conversion == 'w' && !(part = word_for(rule->words, number)).data)
                return NC_ABSENT;
            if (!part.data)
                part = digits_of(number, conversion, digits + sizeof digits);
            at += 2;
            field++;
        }
        nc_blob_append(parser->arena, out, part);
    }
    return nc_blob_bytes(out);
}

static bool is_counted(const nc_rule *rule) {
    return rule->type >= NC_COUNTER && rule->type <= NC_TALLY;
}

static uint32_t new_track(const nc_kernel_event *event, const nc_rule *rule) {
    nc_parser *parser = event->parser;
    nc_bytes text = expand(event, rule, &rule->track);
    if (!text.data)
        return NC_NO_ADDRESS;
    uint32_t name = nc_string_of(parser->catalog, text);
    uint32_t owner = (uint32_t)number_in(event, rule->thread | rule->process);
    nc_address track = rule->thread    ? nc_thread_track(parser, owner, name)
                       : rule->process ? nc_process_track(parser, owner, name)
                                       : nc_global_track(parser, name);
    if (rule->is_of_process)
        track = (nc_address){.kind = NC_OF_PROCESS_OF,
                             .machine = parser->machine,
                             .base = nc_thread_by_id(parser, owner),
                             .name = name};
    track.number = number_in(event, rule->key);
    track.is_counter = is_counted(rule);
    return nc_track(parser, track);
}

/* A track that depends on no string is remembered by the numbers that it does depend on. */
static uint32_t track_of(const nc_kernel_event *event, const nc_rule *rule) {
    nc_parser *parser = event->parser;
    const nc_template *name = &rule->track;
    if (!name->format && !rule->thread && rule->type == NC_QUEUE_DONE)
        return NC_NO_ADDRESS;
    if (!name->format)
        return nc_thread_by_id(parser, rule->thread ? (uint32_t)number_in(event, rule->thread)
                                                    : event->tid);
    uint64_t first = number_in(event, name->fields[0]);
    uint64_t second = number_in(event, rule->key | rule->thread | rule->process);
    bool has_text =
        name->fields[0] == NC_PREPARED ||
        (name->fields[0] < NC_LOW_FIELDS && nc_has_bytes(&event->fields, name->fields[0]));
    if (has_text || name->fields[1] || (first | second) > UINT32_MAX)
        return new_track(event, rule);
    nc_map *known = &event->ftrace->rule_tracks;
    uint32_t scope = parser->machine * (uint32_t)nc_rule_count + (uint32_t)(rule - nc_rules);
    uint32_t track = nc_map_find(known, first << 32 | second, scope);
    if (NC_UNLIKELY(track == NC_NONE))
        nc_map_put(parser->arena, known, first << 32 | second, scope,
                   track = new_track(event, rule));
    return track;
}

static const nc_rule_strings *strings_of(const nc_kernel_event *event, const nc_rule *rule) {
    nc_parser *parser = event->parser;
    nc_rule_strings *strings =
        NC_SLOT(parser->arena, event->ftrace->rule_strings, (uint32_t)(rule - nc_rules));
    if (NC_UNLIKELY(!strings->category && rule->category))
        strings->category = nc_literal(parser->catalog, rule->category);
    if (NC_UNLIKELY(!strings->name && rule->name.format && !rule->name.fields[0]))
        strings->name = nc_literal(parser->catalog, rule->name.format);
    return strings;
}

static bool takes_own_time(nc_kernel_event *event, const nc_rule *rule) {
    if (!nc_has_number(&event->fields, rule->time))
        return false;
    event->time = nc_time_at(event->parser, &nc_ftrace_sites[NC_VENDOR_TIME_SITE],
                             (int64_t)nc_field_of(event, rule->time));
    event->duration = 0;
    return nc_claim_inner_time(event);
}

static void apply(nc_kernel_event *event, const nc_rule *rule, bool is_last) {
    nc_parser *parser = event->parser;
    nc_item *item = &parser->item;
    int64_t value = (int64_t)number_in(event, rule->value);
    if (wants_served_by(rule) & NC_WANTS_ROWS && item->row.value_kind == NC_NO_VALUE &&
        (!rule->words || word_for(rule->words, number_in(event, rule->track.fields[0])).data))
        nc_set_value(&item->row, value);
    if (rule->duration && item->role == NC_ITEM_IS_EVENT) {
        value = NC_MIN(rule->duration, INT64_MAX - 1 - item->time);
        parser->events_span.last = NC_MAX(parser->events_span.last, item->time + value);
    }
    if (!nc_wants(parser, wants_served_by(rule) & ~(unsigned)NC_WANTS_ROWS))
        return;

    uint32_t track = track_of(event, rule);
    nc_bytes name = rule->name.fields[0] ? expand(event, rule, &rule->name) : NC_ABSENT;
    if ((rule->track.format && !track) || (rule->name.fields[0] && !name.data))
        return;
    if (rule->type == NC_COUNTER && !nc_wants_counter(parser, track))
        return;
    if (rule->type == NC_END && name.size == 0)
        name = NC_ABSENT;
    if (rule->longest_name)
        name.size = NC_MIN(name.size, rule->longest_name);
    const nc_rule_strings *strings = strings_of(event, rule);
    nc_event *added = nc_add_kernel_event(parser, rule->type, track);
    added->flags |= rule->flags;
    added->name = strings->name;
    added->category =
        rule->category_field
            ? nc_string_of(parser->catalog, nc_text_in(&event->fields, rule->category_field))
            : strings->category;
    added->value = value;
    added->id = rule->type == NC_ADDEND ? rule->value : number_in(event, rule->id);
    if (rule->id && rule->type <= NC_END)
        added->flags |= NC_HAS_COOKIE;
    if (rule->time) {
        added->time = event->time;
        added->flags = (added->flags & (uint16_t)~NC_FROM_FTRACE) | NC_KEEPS_TIME;
    }
    /* Only an item's last event has a tail for its name to go into. */
    if (name.data && is_last)
        nc_name_slice(parser, added, name);
    else if (name.data)
        added->name = nc_string_of(parser->catalog, name);
}

void nc_apply_rules(nc_kernel_event *event, const nc_event_class *class) {
    const nc_rule *first = &nc_rules[class->first_rule];
    if (first->time && !takes_own_time(event, first))
        return;
    for (const nc_rule *rule = first; rule < first + class->rule_count; rule++)
        if (holds(event, rule->when) && (!rule->prepare || rule->prepare(event)))
            apply(event, rule, rule + 1 == first + class->rule_count);
}
