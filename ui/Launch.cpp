#include "ui/Launch.h"

#include "ui/Theme.h"
#include "ui/window/MainWindow.h"

#include <QApplication>
#include <QOffscreenSurface>
#include <QOpenGLContext>

#include <clocale>

namespace voxloom::ui {
namespace {

void withApplication(const std::function<void()>& work) {
    prepareQt();
    std::string name = "voxloom";
    std::array<char*, 2> arguments{name.data(), nullptr};
    int count = 1;
    const QApplication application(count, arguments.data());
    // Qt takes the user's locale for the C library too, whose number parsing the NRRD reader uses.
    std::ignore = std::setlocale(LC_NUMERIC, "C"); // NOLINT(concurrency-mt-unsafe)
    work();
}

} // namespace

void runWindow(render::ComputePath best, const std::vector<Path>& files) {
    withApplication([&] {
        applyTheme();
        MainWindow window(best, files);
        window.show();
        QApplication::exec();
    });
}

render::PathChoice probeDisplay() {
    render::PathChoice choice;
    withApplication([&] {
        QOffscreenSurface surface;
        surface.create();
        QOpenGLContext context;
        if (!context.create() || !context.makeCurrent(&surface)) {
            throw DeviceError("This display offers no OpenGL 4.5 context.");
        }
        choice = render::Viewer(qtGlLoader(), render::ComputePath::Interop).path();
    });
    return choice;
}

} // namespace voxloom::ui
