/* The consumer that prints one line for each event. */
#pragma once

#include "timeline/consumer.h"

nc_consumer *nc_list_new(nc_stage *stage);
