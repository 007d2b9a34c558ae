#include "app/EngineCommand.h"
#include "core/Demos.h"
#include "core/io/Remote.h"
#include "core/project/Project.h"
#include "render/Filming.h"
#include "render/gl/OffscreenContext.h"
#include "ui/Launch.h"

namespace voxloom::app {
namespace {

ParameterTable demoParameters() {
    static const std::vector<Parameter> table = [] {
        Parameter row{.name = "demo", .type = ValueType::Choice, .help = "Open a generated data set."};
        std::ranges::transform(demos(), std::back_inserter(row.choices), &Demo::engine);
        return std::vector{row};
    }();
    return table;
}

class WindowCommand : public Command {
public:
    WindowCommand() : Command("", "Explore volumes, scans, tractograms and projects live in a window.") {
        options = {{"FILES", "The files to open.", &files_},
                   {"--screenshot", "Draw the four views into this PNG file, with no window or display.", &screenshot_},
                   {"--no-interop", "Copy CUDA's results to OpenGL, even where they could share memory.", &noInterop_},
                   {"--force", "Overwrite files that exist.", &force_}};
        parameters = {&demo_, &device_};
    }

    void run() override {
        std::vector<Path> files(files_.begin(), files_.end());
        if (demo_.isSet("demo")) {
            files.insert(files.begin(), demos()[demo_.choice<std::size_t>("demo")].path());
        }
        using render::ComputePath;
        // This caps the threads, and refuses a GPU that is asked for and is not there.
        std::ignore = chooseBackend(device_);
        const auto best = device_.text("device") == "cpu" ? ComputePath::Cpu
                                                          : (noInterop_ ? ComputePath::Copies : ComputePath::Interop);
        if (!screenshot_.empty()) {
            drawOffScreen(best, files);
        } else if (hasDisplay()) {
            ui::runWindow(best, files);
        } else if (!files_.empty() && !std::filesystem::exists(files_.front()) && !io::isAddress(files_.front())) {
            throw InputError(files_.front(), "is neither a file nor one of the commands in voxloom --help.");
        } else {
            throw InputError(
                "There is no display for the window. Use --screenshot, or one of the commands in voxloom --help.");
        }
    }

private:
    void drawOffScreen(render::ComputePath best, const std::vector<Path>& files) const {
        if (files.empty()) {
            throw InputError("--screenshot needs a file to open, or --demo.");
        }
        if (std::ranges::any_of(files, isProjectFile)) {
            throw InputError("voxloom render draws projects.");
        }
        render::requirePictureFormat(screenshot_);
        requireWritable(screenshot_, force_);
        const render::OffscreenContext context;
        render::Viewer viewer(render::OffscreenContext::loader(), best);
        Workspace& workspace = viewer.workspace();
        workspace.open(files);
        settleOrFail(workspace, *this);
        viewer.resize({1600, 1200}, 1.25);
        render::writePicture(screenshot_, viewer.screenshot(), render::provenanceOfPictures(workspace.scene()));
        std::ranges::for_each(viewer.takeWarnings(), [this](const std::string& text) { say("Warning: " + text); });
    }

    std::vector<std::string> files_;
    std::string screenshot_;
    bool noInterop_ = false;
    bool force_ = false;
    Parameters demo_{demoParameters()};
    Parameters device_{deviceParameters()};
};

} // namespace

std::unique_ptr<Command> windowCommand() {
    return std::make_unique<WindowCommand>();
}

} // namespace voxloom::app
