#pragma once

#include "core/base/Error.h"

#include <QString>

#include <functional>
#include <vector>

class QWidget;

// File dialogs that return at once, so that the window goes on computing and drawing behind them.

namespace voxloom::ui {

inline constexpr const char* imageFilter = "Images (*.nii *.nii.gz *.mif *.mif.gz *.mih *.nrrd *.nhdr);;All files (*)";

void askForFiles(QWidget* parent, const QString& title, const QString& filters,
                 const std::function<void(const std::vector<Path>&)>& chosen);
void askForFile(QWidget* parent, const QString& title, const QString& filters,
                const std::function<void(const Path&)>& chosen);
/// A name with no extension gets that of the chosen filter.
void askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QString& filters,
                    const std::function<void(const Path&)>& chosen);

} // namespace voxloom::ui
