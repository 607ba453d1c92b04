/* The packets that tie the merge's machines to its clock, and name them. */
#pragma once

#include "merge/plan.h"

/* Whether the member's clock only stands for the output clock, and its snapshots still name it. A
 * filter must then go over the merge, before its times can be read with no clock logic. */
bool nc_keeps_own_clock(const nc_merge_plan *plan, const nc_member *member);

/* The merge's first packets. */
void nc_put_host_links(const nc_merge_plan *plan, nc_buffer *out);

/* Before the first packet of the machine that a member founds. */
void nc_put_machine_links(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                          nc_buffer *out);

/* For a further machine of a member, in the place of its syncs with the member's own host. */
void nc_put_guest_links(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                        nc_buffer *out);

void nc_put_machine_name(uint32_t machine, const char *name, nc_buffer *out);
