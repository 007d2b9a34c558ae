#pragma once

#include "core/scene/Drawing.h"

#include <QString>

namespace voxloom::ui {

/// The counts of a network and why its ends stopped, as rich text.
[[nodiscard]] QString networkSummaryOf(const Layer& layer, const NetworkOutcome& outcome);

} // namespace voxloom::ui
