/* Iteration over DWARF's entries (DIEs), and access to their attributes. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Step through the units of DWARF, which may be NULL. *UNIT starts zeroed. */
bool die_next_unit(Dwarf *dwarf, Dwarf_Die *unit);

/* Step through the children of a DIE. *CHILD starts zeroed. */
bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child);

/* Whether UNIT has its children in another file, as with split DWARF. */
bool die_is_skeleton(Dwarf_Die *unit);

/* The DIE that holds UNIT's children: its split unit, or else UNIT itself. */
Dwarf_Die die_contents(Dwarf_Die *unit);

/* Read the attribute NAME of DIE itself. False or NULL if it has none. */
bool die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *out);
const char *die_string(Dwarf_Die *die, unsigned name);

/* The type of DIE, without its typedefs and qualifiers. */
bool die_type(Dwarf_Die *die, Dwarf_Die *out);
