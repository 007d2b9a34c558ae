#pragma once

#include "tests/support/Suite.h"
#include "tests/ui/Driver.h"

namespace voxloom::test {

/// A suite with a real window, on the CPU or by the variant's compute path.
class WindowSuite : public Suite {
    Q_OBJECT

public:
    WindowSuite() { needsDisplay = true; }

protected:
    [[nodiscard]] render::ComputePath path() const;
    [[nodiscard]] QColor colourAt(render::View view, glm::dvec3 world) const;

    std::unique_ptr<Driver> driver_;

private slots:
    void initTestCase();
    void cleanupTestCase() { driver_.reset(); }
};

[[nodiscard]] bool isRed(QColor colour);
[[nodiscard]] bool isGreen(QColor colour);
[[nodiscard]] bool isBright(QColor colour);

} // namespace voxloom::test
