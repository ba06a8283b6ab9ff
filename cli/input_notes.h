#pragma once

#include "copse/cli/inputs.h"

// Collective calls that add to a set's notes if its values look misread.
namespace copse::cli {

// A mistyped side of the box would otherwise go unseen.
void NoteWrapping(const Context& context, const Space& space, Input& input);

// For a file whose columns were not chosen. A scanner writes x, y and z, and
// then intensity, colour or normals, often with no header.
void NoteScanAttributes(const Context& context, Input& input);

// Its third column has redshifts, which may be velocities by mistake.
void NoteHighRedshifts(const Context& context, Input& input);

// Not collective. --columns carries over to the other sets, so one may expect
// --weights to.
void NoteUnweighted(Inputs& inputs);

}  // namespace copse::cli
