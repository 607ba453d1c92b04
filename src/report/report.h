/* The consumer that writes one HTML page about the whole trace. */
#pragma once

#include "timeline/consumer.h"

nc_consumer *nc_report_new(nc_stage *stage);
