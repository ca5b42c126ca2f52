#pragma once

#include <string>
#include <string_view>

namespace corq::api {

// Folding puts letters in one case. It moves no byte, so offsets in the result are those of the
// original, and it leaves alone what is not UTF-8.

bool is_ascii(std::string_view bytes);

void fold_ascii(std::string& bytes);

/// The letters of two or three bytes whose other case is as long.
void fold_beyond_ascii(std::string& bytes);

}  // namespace corq::api
