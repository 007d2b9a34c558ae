#pragma once

#include "core/base/Error.h"
#include "tests/support/engine/Engine.h"

#include <QTemporaryDir>
#include <QTest>

namespace voxloom::test {

/// A Qt Test class, run by the name that it is registered under: the part after a dash is its variant.
class Suite : public QObject {
    Q_OBJECT

public:
    std::string variant;
    /// The folder of test data that it needs, if any, as dataFile takes it.
    std::string dataFolder;
    bool needsDisplay = false;

    /// Why it cannot run here, or nothing.
    [[nodiscard]] std::string obstacle() const;

protected:
    [[nodiscard]] bool onGpu() const { return !variant.empty(); }
    /// Made on first use, on the GPU in any variant.
    [[nodiscard]] Engine& engine();
    /// A path in a folder that lasts as long as the suite.
    [[nodiscard]] Path scratch(const std::string& name) const { return Path(folder_.path().toStdString()) / name; }

private:
    QTemporaryDir folder_;
    std::unique_ptr<Engine> engine_;
};

[[nodiscard]] std::map<std::string, std::unique_ptr<Suite> (*)()>& registry() noexcept;

template <class Class>
bool registerSuite(const char* name) noexcept {
    return registry().emplace(name, []() -> std::unique_ptr<Suite> { return std::make_unique<Class>(); }).second;
}

/// A file under the diffusion folder of the test data.
[[nodiscard]] Path dataFile(const std::string& name);
[[nodiscard]] std::string contentsOf(const Path& file);
/// The message of the InputError that `work` throws, or nothing.
[[nodiscard]] QString refusalOf(const std::function<void()>& work);

[[nodiscard]] double median(std::vector<double> values);
/// In degrees, between axes that have no sign.
[[nodiscard]] double angleBetween(glm::dvec3 first, glm::dvec3 second);
/// Three consecutive frames of a voxel.
[[nodiscard]] glm::dvec3 vectorAt(const Volume& volume, std::size_t voxel, int firstFrame = 0);
/// The share of the lines of `first` for which `second` has one with the same ends and number of points.
[[nodiscard]] double shareInCommon(const Streamlines& first, const Streamlines& second, float tolerance);

} // namespace voxloom::test

#define VERIFY_NEAR(actual, expected, tolerance) QCOMPARE_LE(std::abs((actual) - (expected)), (tolerance))
#define VERIFY_MENTIONS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(QString(text)))
