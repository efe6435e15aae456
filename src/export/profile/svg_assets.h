/* What every flame graph carries. Neither holds anything from a profile. */
#pragma once

extern const char svg_style[], svg_script[];
