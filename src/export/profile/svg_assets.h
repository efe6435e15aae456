/* The CSS and JavaScript of a flame graph. They hold no profile data. */
#pragma once

extern const char svg_style[], svg_script[];
