#include "ui/Launch.h"

#include "ui/Theme.h"
#include "ui/window/MainWindow.h"

#include <QApplication>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QSurfaceFormat>

#include <clocale>

namespace voxloom::ui {
namespace {

/// Libraries that were installed with the program still look for their data where they were built.
void findBundle() {
    std::error_code error;
    const auto bundle = std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "../lib/voxloom";
    if (!std::filesystem::exists(bundle, error)) {
        return;
    }
    qputenv("QT_PLUGIN_PATH", (bundle / "qt6/plugins").c_str());
    for (const auto& [variable, path] : {std::pair{"FONTCONFIG_PATH", "/etc/fonts"},
                                         {"XKB_CONFIG_ROOT", "/usr/share/X11/xkb"},
                                         {"XLOCALEDIR", "/usr/share/X11/locale"}}) {
        qputenv(variable, qEnvironmentVariable(variable, path).toUtf8());
    }
}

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

void prepareQt() {
    findBundle();
    // CUDA shares objects with a GLX context; under Wayland that goes through XWayland.
    if (const auto platform = qgetenv("QT_QPA_PLATFORM");
        (platform.isEmpty() || platform.startsWith("wayland")) && !qEnvironmentVariableIsEmpty("DISPLAY")) {
        qputenv("QT_QPA_PLATFORM", "xcb");
    }
    QSurfaceFormat format;
    format.setRenderableType(QSurfaceFormat::OpenGL);
    format.setVersion(4, 5);
    format.setProfile(QSurfaceFormat::CoreProfile);
    QSurfaceFormat::setDefaultFormat(format);
    QCoreApplication::setApplicationName("Voxloom");
}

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
