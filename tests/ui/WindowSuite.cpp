#include "tests/ui/WindowSuite.h"

#include "ui/Theme.h"

namespace voxloom::test {

using render::ComputePath;

ComputePath WindowSuite::path() const {
    return variant.empty() ? ComputePath::Cpu : (variant == "copies" ? ComputePath::Copies : ComputePath::Interop);
}

QColor WindowSuite::colourAt(render::View view, glm::dvec3 world) const {
    return driver_->window().viewport().grabFramebuffer().pixelColor(driver_->pixelOf(view, world) *
                                                                     driver_->window().devicePixelRatio());
}

void WindowSuite::initTestCase() {
    ui::applyTheme();
    driver_ = std::make_unique<Driver>(path(), std::vector<Path>{});
    QCOMPARE(driver_->viewer().path().path, path());
}

bool isRed(QColor colour) {
    return colour.red() > 90 && colour.red() > 2 * std::max(colour.green(), colour.blue());
}
bool isGreen(QColor colour) {
    return colour.green() > 90 && colour.green() > 2 * std::max(colour.red(), colour.blue());
}
bool isBright(QColor colour) {
    return colour.value() > 130;
}

} // namespace voxloom::test
