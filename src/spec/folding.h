#pragma once

#include <string>
#include <string_view>

/// Folding puts letters in one case, for comparing. It moves no byte, so offsets in the result are
/// those of the original, and it leaves alone what is not UTF-8.
namespace corq::spec {

bool is_ascii(std::string_view bytes);

void fold_ascii(std::string& bytes);

/// The letters of two or three bytes whose other case is as long; none on a system without the
/// locale C.UTF-8.
void fold_beyond_ascii(std::string& bytes);

/// With both.
std::string folded(std::string_view text);

}  // namespace corq::spec
