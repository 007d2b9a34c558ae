#pragma once

#include "core/base/Text.h"

#include <cmath>
#include <map>

namespace voxloom::io {

/// A header of the form KEY = VALUE. Keys are in lower case, and the first of each counts.
class KeyValues {
public:
    KeyValues(std::string_view text, std::string_view separators) {
        for (const auto& line : split(text, separators)) {
            if (const auto equals = line.find('='); equals != std::string::npos) {
                values_.emplace(lowerCase(trimmed(line.substr(0, equals))),
                                lowerCase(trimmed(line.substr(equals + 1))));
            }
        }
    }

    /// In lower case too; empty if it is not there.
    [[nodiscard]] std::string text(const std::string& key) const {
        return values_.contains(key) ? values_.at(key) : "";
    }
    /// Zero unless it is a finite one. Windows writes a decimal comma in some countries.
    [[nodiscard]] double number(const std::string& key) const {
        const double value = parseNumber(replaced(text(key), ",", ".")).value_or(0);
        return std::abs(value) < 1e15 ? value : 0;
    }

private:
    std::map<std::string, std::string> values_;
};

} // namespace voxloom::io
