#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace voxloom {

/// Something that a stage found, and that the user should know.
struct Note {
    /// It names a parameter by its option, in place of which the window shows the control's label.
    std::string text;
    bool isWarning = false;
    /// The parameter, if any, that decides the matter.
    std::string setting;
    /// Likely values of that parameter, as text.
    std::vector<std::string> answers;

    bool operator==(const Note&) const = default;
};

inline void addOnce(std::vector<Note>& notes, const Note& note) {
    if (std::ranges::count(notes, note) == 0) {
        notes.push_back(note);
    }
}

} // namespace voxloom
