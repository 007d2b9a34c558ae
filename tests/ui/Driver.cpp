#include "tests/ui/Driver.h"

#include "core/io/streamlines/StreamlineFile.h"

#include <QAction>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QSignalSpy>
#include <QSlider>
#include <QTest>
#include <QTreeWidget>

namespace voxloom::test {
namespace {

void await(const std::function<bool()>& condition, const std::string& what) {
    if (!QTest::qWaitFor(condition, 240'000)) {
        throw std::runtime_error("Gave up waiting for " + what);
    }
}

void dragIn(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button, const std::function<void()>& afterMove) {
    constexpr int moves = 4;
    QTest::mousePress(&widget, button, {}, from);
    for (int move = 1; move <= moves; ++move) {
        const QPointF place = from + (to - from) * move / moves;
        QMouseEvent event(QEvent::MouseMove, place, widget.mapToGlobal(place), Qt::NoButton, button, {});
        QCoreApplication::sendEvent(&widget, &event);
        afterMove();
    }
    QTest::mouseRelease(&widget, button, {}, to);
}

} // namespace

Driver::Driver(render::ComputePath path, const std::vector<Path>& files) : window_(path, files) {
    const QSignalSpy changes(&window_.viewport(), &ui::Viewport::changed);
    window_.resize(1200, 800);
    window_.show();
    await([&] { return !changes.isEmpty(); }, "OpenGL");
}

void Driver::settle() {
    QCoreApplication::processEvents();
    await([&] { return window_.viewport().isUpToDate(); }, "the window to settle");
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

QPoint Driver::pixelOf(render::View view, glm::dvec3 world) const {
    const auto pixel = viewer().cameras().projection(view).toPixel(world) / window_.devicePixelRatio();
    return QPointF(pixel.x, pixel.y).toPoint();
}

void Driver::click(render::View view, glm::dvec3 world, Qt::KeyboardModifiers keys) {
    QTest::mouseClick(&window_.viewport(), Qt::LeftButton, keys, pixelOf(view, world));
    settle();
}

void Driver::drag(QPoint from, QPoint to, Qt::MouseButton button) {
    dragIn(window_.viewport(), from, to, button, [this] { settle(); });
    settle();
}

void Driver::wheel(QPoint where, int notches, Qt::KeyboardModifiers keys) {
    QWheelEvent event(where, window_.viewport().mapToGlobal(where), {}, {0, 120 * notches}, Qt::NoButton, keys,
                      Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&window_.viewport(), &event);
    settle();
}

void Driver::drop(const std::vector<Path>& files) {
    QList<QUrl> urls;
    for (const auto& file : files) {
        urls.append(QUrl::fromLocalFile(file.c_str()));
    }
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(QPointF(400, 400), Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({400, 400}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window_, &enter);
    QCoreApplication::sendEvent(&window_, &release);
    settle();
}

void Driver::trigger(const QString& action) {
    control<QAction>(action).trigger();
    settle();
}

void Driver::press(const QString& label) {
    const auto buttons = window_.findChildren<QPushButton*>();
    const auto found = std::ranges::find_if(
        buttons, [&](const QPushButton* button) { return button->isVisible() && button->text() == label; });
    (found != buttons.end() ? *found : throw std::runtime_error("There is no button named " + label.toStdString()))
        ->click();
    settle();
}

void Driver::dismissWarning() {
    control<QPushButton>("dismiss").click();
    settle();
}

void Driver::select(const QString& layer) {
    auto* list = window_.findChild<QTreeWidget*>();
    const auto* item = list->findItems(layer, Qt::MatchExactly | Qt::MatchRecursive).value(0);
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(item).center());
    settle();
}

void Driver::type(const QString& parameter, const QString& text) {
    auto& box = control<QLineEdit>(parameter);
    box.selectAll();
    QTest::keyClicks(&box, text);
    QTest::keyClick(&box, Qt::Key_Return);
    settle();
}

void Driver::choose(const QString& parameter, const QString& choice) {
    auto& menu = control<QComboBox>(parameter);
    emit menu.activated(menu.findText(choice));
    settle();
}

void Driver::slide(const QString& parameter, double share) {
    constexpr int handle = 16;
    auto& slider = control<QSlider>(parameter + " slider");
    const auto at = [&](double place) {
        return QPoint(handle / 2 + static_cast<int>(place * (slider.width() - handle)), slider.height() / 2);
    };
    dragIn(slider, at(static_cast<double>(slider.value()) / slider.maximum()), at(share), Qt::LeftButton,
           [this] { settle(); });
    settle();
}

QImage Driver::picture(render::View view) {
    const auto [corner, size] = viewer().cameras().areaOf(view);
    return window_.viewport().grabFramebuffer().copy(corner.x, corner.y, size.x, size.y);
}

Streamlines Driver::savedLines(const Path& file) {
    const QSignalSpy saved(&window_.exports(), &ui::Exports::saved);
    window_.exports().saveResult(workspace().scene().currentLines()->id, file);
    await([&] { return !saved.isEmpty(); }, "the lines to be saved");
    return io::readStreamlines(file);
}

int countWhere(const QImage& image, const std::function<bool(QColor)>& test) {
    int count = 0;
    for (int row = 0; row < image.height(); ++row) {
        for (int column = 0; column < image.width(); ++column) {
            count += test(image.pixelColor(column, row)) ? 1 : 0;
        }
    }
    return count;
}

} // namespace voxloom::test
