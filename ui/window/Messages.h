#pragma once

#include "core/scene/Workspace.h"
#include "ui/window/Banner.h"

// The engines' messages, as the window puts them.
namespace voxloom::ui {

/// With each option named as the panel labels it. The layer, which may be null, is asked first.
[[nodiscard]] QString inWindowWords(const std::string& text, const Layer* layer);

/// With a button for each likely answer, and one that calls `reveal` with the layer and the setting. It goes once it no
/// longer holds.
[[nodiscard]] Banner::Message bannerMessageOf(Workspace& workspace, const Workspace::Message& message,
                                              const std::function<void(LayerId, const std::string&)>& reveal);

} // namespace voxloom::ui
