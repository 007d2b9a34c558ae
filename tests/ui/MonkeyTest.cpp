#include "tests/ui/Monkey.h"
#include "core/compute/GpuMemory.h"
#include "cuda/Cuda.h"
#include "tests/ui/WindowSuite.h"
#include "ui/movie/MoviePlayer.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QComboBox>
#include <QStyle>

#include <malloc.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): AddressSanitizer's, where it is linked
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace voxloom::test::monkey_suite {
namespace {

int settingOf(const char* variable, int usual) {
    return qEnvironmentVariableIsSet(variable) ? qEnvironmentVariableIntValue(variable) : usual;
}

std::size_t heapBytes() {
    const auto heap = mallinfo2();
    return &__sanitizer_get_current_allocated_bytes != nullptr ? __sanitizer_get_current_allocated_bytes()
                                                               : heap.uordblks + heap.hblkhd;
}

/// VOXLOOM_MONKEY_ACTIONS and VOXLOOM_MONKEY_SEED set the run. With VOXLOOM_MONKEY_LOG it prints each action.
class MonkeyTest : public WindowSuite {
    Q_OBJECT

    /// Mebibytes on the host and on the GPU, with the work closed and no result kept.
    glm::dvec2 memoryAtRest() {
        driver_->window().player().stop();
        driver_->window().document().clear();
        driver_->window().viewport().makeCurrent();
        driver_->workspace().restart(driver_->workspace().backend());
        driver_->window().banner().clear();
        driver_->settle();
        // The software renderer's buffers lie on the heap.
        const glm::dvec2 bytes =
            onGpu() ? glm::dvec2(heapBytes(), cuda::usedBytes())
                    : glm::dvec2(heapBytes(), 0) + static_cast<double>(claimedGpuBytes()) * glm::dvec2(-1, 1);
        return bytes / 0x1p20;
    }

    /// A message that is no sentence comes from a fault in the program, as "map::at" does.
    [[nodiscard]] QString strangeMessage() const {
        QStringList messages{driver_->window().banner().text()};
        for (const auto& layer : driver_->workspace().scene().layers) {
            messages.append(driver_->workspace().status(layer.id).problem.c_str());
        }
        messages.removeIf([](const QString& text) {
            const bool isSentence = text.endsWith('.') || text.endsWith('?');
            return text.isEmpty() || (isSentence && !text.contains("GPU failed") && !text.contains("OpenGL failed"));
        });
        return messages.join('\n');
    }

public:
    /// Qt Test would end the long run after five minutes.
    MonkeyTest() { qputenv("QTEST_FUNCTION_TIMEOUT", "1400000"); }

private slots:
    /// The leak that this prevents is too slow for the short run to show.
    void noComboBoxIsUnderAStyleSheet() {
        driver_->trigger("Open the segmentation demo");
        const auto boxes = driver_->window().findChildren<QComboBox*>();
        QVERIFY(!boxes.isEmpty());
        for (const QComboBox* box : boxes) {
            QCOMPARE(box->style()->metaObject()->className(), "QFusionStyle");
        }
        driver_->window().document().clear();
    }

    void nothingCrashesHangsOrGrows() {
        const int actions = settingOf("VOXLOOM_MONKEY_ACTIONS", onGpu() ? 10'000 : 400);
        Monkey monkey(scratch(""), settingOf("VOXLOOM_MONKEY_SEED", 1));
        driver_->window().resize(1000, 640);
        // The least of each quarter, as OpenGL holds on to some of its last buffers for a while.
        std::vector memory(4, glm::dvec2(std::numeric_limits<double>::infinity()));
        double longest = 0;
        QStringList latest;
        for (int action = 1; action <= actions; ++action) {
            const Stopwatch stopwatch;
            latest = latest.mid(latest.size() / 20) << monkey.act(*driver_);
            if (qEnvironmentVariableIsSet("VOXLOOM_MONKEY_LOG")) {
                qInfo() << action << latest.back() << stopwatch.seconds();
            }
            longest = std::max(longest, stopwatch.seconds());
            QVERIFY2(strangeMessage().isEmpty(), qPrintable(strangeMessage() + " after " + latest.join("; ")));
            if (action % std::min(actions / 4, 500) == 0) {
                const auto now = memoryAtRest();
                auto& least = memory.at(4 * (action - 1) / actions);
                least = glm::min(least, now);
                qInfo("%d actions: %.0f MiB on the host, %.0f MiB on the GPU of which %zu are claimed, and none took "
                      "over %.1f s",
                      action, now.x, now.y, claimedGpuBytes() >> 20U, longest);
            }
        }
        QCOMPARE_LT(longest, 60.0);
        // By half way most shaders and kernels have been loaded.
        QCOMPARE_LT(memory.back().x, memory.at(1).x + 48);
        QCOMPARE_LT(memory.back().y, memory.at(1).y + 128);
        // The window closes in the middle of its jobs.
        for (int action = 0; action < 20; ++action) {
            monkey.act(*driver_);
        }
        driver_.reset();
        QCOMPARE(claimedGpuBytes(), 0U);
    }
};

const bool registered = registerSuite<MonkeyTest>("monkey");

} // namespace
} // namespace voxloom::test::monkey_suite

#include "MonkeyTest.moc"
