#pragma once

#include "core/scene/Workspace.h"

class QWidget;

namespace voxloom::ui {

/// Asks for the layout of a file of bare voxels, starting from what its name and size suggest, and then opens it.
void askForRawLayout(QWidget* parent, Workspace& workspace, const Path& file);

/// Opens the files, after asking for the layout of those that are raw.
void openFiles(QWidget* parent, Workspace& workspace, std::vector<Path> files);

} // namespace voxloom::ui
