#pragma once

#include "core/base/Parameters.h"

#include <nlohmann/json.hpp>

namespace voxloom {

[[nodiscard]] inline nlohmann::ordered_json jsonOf(const Value& value) {
    return std::visit(
        []<class T>(const T& held) -> nlohmann::ordered_json {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return nullptr;
            } else {
                return held;
            }
        },
        value);
}

} // namespace voxloom
